#include "command_line.hpp"

#include <lakkos/core/error.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <charconv>
#include <string>
#include <type_traits>

namespace privacy_budget {
namespace {

/// Stricter than CLI11's own conversion, which takes "010" for 8.
template <class Number, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& flag, const std::string& letter,
                        Target& target, const std::string& help) {
  const auto read = [flag, &target](const std::string& text) {
    Number value{};
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error == std::errc::result_out_of_range) {
      throw CLI::ValidationError(flag, fmt::format("'{}' is out of range", text));
    }
    if (error != std::errc{} || end != last) {
      const char* kind = std::is_integral_v<Number> ? "whole number in digits" : "number";
      throw CLI::ValidationError(flag, fmt::format("'{}' is not a {}", text, kind));
    }
    target = value;
  };
  return app.add_option_function<std::string>(flag, read, help)->type_name(letter);
}

void check_ranks(std::int64_t ranks, std::int64_t colluders) {
  if (ranks < 1) {
    throw lakkos::InvalidArgument(fmt::format("--ranks must be positive, but is {}", ranks));
  }
  if (colluders < 0 || colluders >= ranks) {
    throw lakkos::InvalidArgument(
        fmt::format("--colluders must be from 0 to {}, so that a rank is honest, but is {}",
                    ranks - 1, colluders));
  }
}

}  // namespace

std::optional<Question> parse_command_line(int argc, const char* const* argv) {
  Question question;
  auto& stage = question.stage;
  CLI::App app(
      "Prints the epsilon of repeated Gaussian releases, or the noise that meets an epsilon.\n"
      "With neither the noise nor an epsilon, it accounts for a built-in training run.\n",
      "privacy_budget");
  app.get_formatter()->column_width(26);
  auto* noise = add_number<double>(app, "--noise-multiplier", "Z", stage.noise_multiplier,
                                   "The noise's standard deviation over the L2 sensitivity");
  auto* epsilon = add_number<double>(app, "--epsilon", "E", question.target_epsilon,
                                     "Solve for the least multiplier that meets this");
  const auto* rate = add_number<double>(app, "--sampling-rate", "Q", stage.sampling_rate,
                                        "Chance of being in a step's secret Poisson sample (1)");
  const auto* steps = add_number<std::int64_t>(app, "--steps", "T", stage.steps, "Releases (1)");
  add_number<double>(app, "--delta", "D", question.delta, "The guarantee's delta (1e-5)");
  auto* ranks = add_number<std::int64_t>(app, "--ranks", "N", question.ranks,
                                         "Also report what one rank's unmasked share reveals");
  auto* colluders = add_number<std::int64_t>(app, "--colluders", "C", question.colluders,
                                             "Ranks whose noise the adversary knows (0)");
  app.add_flag("--json", question.json, "Print the figures as one JSON object");
  epsilon->excludes(noise);
  colluders->needs(ranks);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw lakkos::InvalidArgument(fmt::format("{} (see --help)", error.what()));
  }

  if (question.ranks) check_ranks(*question.ranks, question.colluders);
  question.built_in = noise->empty() && epsilon->empty();
  if (question.built_in) {
    if (!rate->empty() || !steps->empty()) {
      throw lakkos::InvalidArgument("give --noise-multiplier, or --epsilon to solve for it");
    }
    // 60 epochs over 60,000 records, in batches of 256.
    stage = {.noise_multiplier = 1.1, .sampling_rate = 256.0 / 60000, .steps = 14063};
  }
  return question;
}

}  // namespace privacy_budget
