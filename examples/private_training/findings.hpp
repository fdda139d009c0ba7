#pragma once

#include <lakkos/privacy/accountant.hpp>
#include <lakkos/privacy/mechanism.hpp>

#include <cstddef>
#include <string>
#include <vector>

#include "settings.hpp"

namespace private_training {

/// The runs at one epsilon under one threat model.
struct Outcome {
  std::string threat;
  double epsilon = 0;
  double epsilon_spent = 0;
  double wire_epsilon = 0;
  double noise_multiplier = 0;
  privacy::Calibration calibration{};
  std::vector<double> accuracies{};
};

struct Study {
  int ranks = 0;
  std::size_t training_rows = 0;
  std::size_t held_out_rows = 0;
  double accuracy_without_noise = 0;
  std::vector<Outcome> outcomes{};
};

/// The root mean square error of one value of a sum, in clips.
struct SumError {
  std::string threat;
  int ranks = 0;
  int bits = 0;
  double simulated = 0;
  double formula = 0;
  double wire_epsilon = 0;
};

struct Simulation {
  std::size_t size = 0;
  double noise_multiplier = 0;
  std::vector<SumError> errors{};
};

/// The epsilon of a whole run for somebody who sees every message.
inline double wire_epsilon(const privacy::Calibration& calibration, const Settings& settings) {
  const privacy::Stage run{calibration.wire_noise_multiplier, settings.sampling_rate,
                           settings.steps};
  return privacy::tight_epsilon(run, settings.delta);
}

/// Adds up sums of `size` values for 1 to 8,192 ranks, in this process.
Simulation simulate(std::size_t size, const Settings& settings);

/// As a table, a line at a time, so that a long study shows how far it is even under `mpiexec`.
/// These print nothing with `--json`.
void announce(const Study& study, const Settings& settings);
void announce(const Outcome& outcome, const Settings& settings);

/// Prints what is still to print, and writes the plot.
void report(const Study& study, const Settings& settings);
void report(const Simulation& simulation, const Settings& settings);

}  // namespace private_training
