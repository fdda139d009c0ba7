#include <lakkos/io/svg.hpp>
#include <lakkos/sys/atomic_file.hpp>

#include <fmt/format.h>
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "findings.hpp"

namespace private_training {
namespace {

namespace io = lakkos::io;
using Json = nlohmann::ordered_json;

struct Spread {
  double mean;
  double deviation;  ///< of one run; NaN if there is only one
};

Spread spread_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count - 1))};
}

void show(const std::string& text) {
  fmt::print("{}\n", text);
  if (std::fflush(stdout) != 0) throw fmt::system_error(errno, "cannot write the report");
}

std::string counted(long count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string schedule(const Settings& settings) {
  const double rate = settings.sampling_rate;
  return fmt::format("δ = {}, {}{}, {}", settings.delta, counted(settings.steps, "step"),
                     rate < 1 ? fmt::format(" at rate {}", rate) : "",
                     counted(settings.colluders, "colluder"));
}

Json json_of(const Settings& settings) {
  return {{"simulation", settings.simulate},
          {"delta", settings.delta},
          {"steps", settings.steps},
          {"sampling_rate", settings.sampling_rate},
          {"colluders", settings.colluders}};
}

io::Plot accuracy_plot(const Study& study, const Settings& settings) {
  io::Plot plot{.title = fmt::format("Accuracy against ε on {} ({})", counted(study.ranks, "rank"),
                                     schedule(settings)),
                .x = {.title = "ε of a whole run (log scale)", .scale = io::Scale::log},
                .y = {.title = fmt::format("Accuracy (%): mean of {} ± 1 s.d.",
                                           counted(settings.runs, "run")),
                      .references = {{100 * study.accuracy_without_noise, "no noise"}}}};
  for (const Outcome& outcome : study.outcomes) {
    if (plot.series.empty() || plot.series.back().name != outcome.threat) {
      plot.series.push_back({outcome.threat});
    }
    const auto [mean, deviation] = spread_of(outcome.accuracies);
    plot.series.back().data.push_back(
        {.x = outcome.epsilon,
         .y = 100 * mean,
         .y_interval = {100 * (mean - deviation), 100 * (mean + deviation)}});
  }
  return plot;
}

io::Plot error_plot(const Simulation& simulation, const Settings& settings) {
  io::Plot plot{.title = fmt::format("Simulated error of a sum (ε = {}, {})",
                                     settings.epsilons.front(), schedule(settings)),
                .x = {.title = "Ranks (log scale)", .scale = io::Scale::log},
                .y = {.title = "RMS error of a value, in clips (log scale)",
                      .scale = io::Scale::log,
                      .references = {{simulation.noise_multiplier, "trusted curator"}}}};
  io::Series formula{"formula", {}, io::Mark::line};
  for (const auto& threat : settings.threats) {
    io::Series series{threat, {}, io::Mark::points};
    double wire = 0;
    for (const SumError& error : simulation.errors) {
      if (error.threat != threat) continue;
      series.data.push_back({static_cast<double>(error.ranks), error.simulated});
      formula.data.push_back({static_cast<double>(error.ranks), error.formula});
      wire = std::max(wire, error.wire_epsilon);
    }
    formula.data.push_back({NAN, NAN});
    series.name += fmt::format(" (wire: ε up to {:.5g})", wire);
    plot.series.push_back(series);
  }
  plot.series.push_back(formula);
  return plot;
}

}  // namespace

void announce(const Study& study, const Settings& settings) {
  if (settings.json) return;
  show(fmt::format("Training on {} rows across {}; {}.", study.training_rows,
                   counted(study.ranks, "rank"), schedule(settings)));
  show(fmt::format("Accuracy is on {} {} rows, over {}. Without noise it is {:.1f}%.\n",
                   study.held_out_rows, settings.validate ? "validation" : "held-out",
                   counted(settings.runs, "run"), 100 * study.accuracy_without_noise));
  show("threat   epsilon  on the wire  multiplier  accuracy  s.d.");
}

void announce(const Outcome& outcome, const Settings& settings) {
  if (settings.json) return;
  const auto [mean, deviation] = spread_of(outcome.accuracies);
  show(fmt::format("{:<7} {:>8} {:>12.4g} {:>11.4g} {:>8.1f}% {:>5}", outcome.threat,
                   outcome.epsilon, outcome.wire_epsilon, outcome.noise_multiplier, 100 * mean,
                   settings.runs > 1 ? fmt::format("{:.1f}", 100 * deviation) : "-"));
}

void report(const Study& study, const Settings& settings) {
  Json json = json_of(settings);
  json["ranks"] = study.ranks;
  json["training_rows"] = study.training_rows;
  json["held_out_rows"] = study.held_out_rows;
  json["accuracy_without_noise"] = study.accuracy_without_noise;
  for (const Outcome& outcome : study.outcomes) {
    const auto [mean, deviation] = spread_of(outcome.accuracies);
    json["results"].push_back({{"threat", outcome.threat},
                               {"epsilon", outcome.epsilon},
                               {"epsilon_spent", outcome.epsilon_spent},
                               {"wire_epsilon", outcome.wire_epsilon},
                               {"noise_multiplier", outcome.noise_multiplier},
                               {"sum_deviation", outcome.calibration.sum_deviation},
                               {"bits", outcome.calibration.bits},
                               {"accuracy", mean},
                               {"accuracy_deviation", deviation},
                               {"accuracies", outcome.accuracies}});
  }
  if (settings.json) show(json.dump(2));
  if (settings.plot.empty()) return;
  lakkos::sys::replace_file(settings.plot, to_svg(accuracy_plot(study, settings)));
}

void report(const Simulation& simulation, const Settings& settings) {
  Json json = json_of(settings);
  json["epsilon"] = settings.epsilons.front();
  json["size"] = simulation.size;
  json["noise_multiplier"] = simulation.noise_multiplier;
  std::string table = fmt::format(
      "A simulation, in one process, of a sum of {} values; ε = {}, {}.\n"
      "Errors are the RMS of one value, in clips. A trusted curator's is {:.4g}.\n\n"
      "threat   ranks  bits  simulated    formula  epsilon on the wire",
      simulation.size, settings.epsilons.front(), schedule(settings), simulation.noise_multiplier);
  for (const auto& [threat, ranks, bits, simulated, formula, wire] : simulation.errors) {
    table += fmt::format("\n{:<7} {:>6} {:>5} {:>10.4g} {:>10.4g} {:>20.5g}", threat, ranks, bits,
                         simulated, formula, wire);
    json["results"].push_back({{"threat", threat},
                               {"ranks", ranks},
                               {"bits", bits},
                               {"simulated_error", simulated},
                               {"formula_error", formula},
                               {"wire_epsilon", wire}});
  }
  show(settings.json ? json.dump(2) : table);
  if (settings.plot.empty()) return;
  lakkos::sys::replace_file(settings.plot, to_svg(error_plot(simulation, settings)));
}

}  // namespace private_training
