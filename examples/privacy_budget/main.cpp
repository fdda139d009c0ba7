// Accounts for repeated Gaussian releases, or solves for their noise.

#include <lakkos/core/error.hpp>
#include <lakkos/privacy/accountant.hpp>

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <nlohmann/json.hpp>
#include <string>

#include "command_line.hpp"

namespace privacy_budget {
namespace {

namespace privacy = lakkos::privacy;

struct Answer {
  privacy::Stage stage;
  double epsilon = 0;
  privacy::RenyiBound renyi{};
  double wire_noise_multiplier = 0;
  double wire_epsilon = 0;
};

Answer account(const Question& question) {
  privacy::Stage stage = question.stage;
  if (question.target_epsilon) {
    stage.noise_multiplier = privacy::solve_noise({*question.target_epsilon, question.delta},
                                                  stage.steps, stage.sampling_rate);
  }
  Answer answer{.stage = stage,
                .epsilon = privacy::tight_epsilon(stage, question.delta),
                .renyi = privacy::renyi_epsilon(stage, question.delta)};
  if (question.ranks) {
    stage.noise_multiplier /= std::sqrt(static_cast<double>(*question.ranks - question.colluders));
    answer.wire_noise_multiplier = stage.noise_multiplier;
    answer.wire_epsilon = privacy::tight_epsilon(stage, question.delta);
  }
  if (std::isinf(answer.epsilon + answer.renyi.epsilon + answer.wire_epsilon)) {
    throw lakkos::InvalidArgument("the noise is so small that epsilon is beyond 1e299");
  }
  return answer;
}

/// Five digits, rounded up: a figure that is copied from the report errs on the safe side.
std::string rounded_up(double value) {
  const std::string nearest = fmt::format("{:.5g}", value);
  const double shown = std::strtod(nearest.c_str(), nullptr);
  const double last_digit = std::pow(10.0, std::floor(std::log10(value)) - 4);
  return fmt::format("{:.5g}", shown >= value ? shown : shown + last_digit);
}

void print_text(const Question& question, const Answer& answer) {
  const auto [noise, rate, steps] = answer.stage;
  if (question.built_in) fmt::print("A built-in example; see --help.\n\n");
  fmt::print("Noise multiplier  {}\n",
             question.target_epsilon ? rounded_up(noise) + " (solved)" : fmt::to_string(noise));
  fmt::print("Sampling rate     {:g}\nSteps             {}\nDelta             {:g}\n\n", rate,
             steps, question.delta);
  fmt::print("Epsilon           {}\n", rounded_up(answer.epsilon));
  fmt::print("Renyi epsilon     {} (order {:g})\n", rounded_up(answer.renyi.epsilon),
             answer.renyi.order);
  if (question.ranks) {
    fmt::print("Wire epsilon      {} (one unmasked share; ranks {}, colluders {})\n",
               rounded_up(answer.wire_epsilon), *question.ranks, question.colluders);
  }
}

void print_json(const Question& question, const Answer& answer) {
  nlohmann::ordered_json report{{"epsilon", answer.epsilon},
                                {"delta", question.delta},
                                {"noise_multiplier", answer.stage.noise_multiplier},
                                {"sampling_rate", answer.stage.sampling_rate},
                                {"steps", answer.stage.steps},
                                {"renyi_epsilon", answer.renyi.epsilon},
                                {"renyi_order", answer.renyi.order}};
  if (question.ranks) {
    report["ranks"] = *question.ranks;
    report["colluders"] = question.colluders;
    report["wire_noise_multiplier"] = answer.wire_noise_multiplier;
    report["wire_epsilon"] = answer.wire_epsilon;
  }
  fmt::print("{}\n", report.dump(2));
}

}  // namespace
}  // namespace privacy_budget

int main(int argc, char** argv) try {
  if (const auto question = privacy_budget::parse_command_line(argc, argv)) {
    const auto print = question->json ? privacy_budget::print_json : privacy_budget::print_text;
    print(*question, privacy_budget::account(*question));
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  // The message may quote an argument that holds a line break.
  std::string message = error.what();
  std::ranges::replace(message, '\n', ' ');
  fmt::print(stderr, "privacy_budget: {}\n", message);
  return EXIT_FAILURE;
}
