#include <lakkos/io/progress.hpp>
#include <lakkos/privacy/discrete_gaussian.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <type_traits>
#include <vector>

#include "findings.hpp"

namespace private_training {
namespace {

constexpr int most_ranks = 8192;
constexpr std::size_t least_values = 5000;  // which gives a standard error of 1%

/// Each rank truncates one record to the grid and adds its share, and the ring adds them up. Masks
/// are left out, as they cancel exactly.
template <class Int>
double simulated_error(std::size_t size, int ranks, const privacy::Calibration& calibration) {
  using Ring = std::make_unsigned_t<Int>;
  std::minstd_rand random(ranks);  // for the records alone
  const double most = 1 / std::sqrt(static_cast<double>(size));
  std::uniform_real_distribution<float> feature(-1, 1);
  std::vector<double> exact(size);
  std::vector<Ring> on_grid(size);
  for (int rank = 0; rank < ranks; ++rank) {
    for (std::size_t j = 0; j < size; ++j) {
      const double value = most * feature(random);
      exact[j] += value;
      on_grid[j] += static_cast<Ring>(static_cast<Int>(value / calibration.step));
    }
  }

  privacy::DiscreteGaussian<Int> sampler(calibration.share_scale);
  std::vector<Int> share(size);
  double squares = 0;
  std::size_t values = 0;
  for (; values < least_values; values += size) {
    std::vector<Ring> sum = on_grid;
    for (int rank = 0; rank < ranks; ++rank) {
      sampler.fill(share);
      for (std::size_t j = 0; j < size; ++j) sum[j] += static_cast<Ring>(share[j]);
    }
    for (std::size_t j = 0; j < size; ++j) {
      const double result = static_cast<double>(static_cast<Int>(sum[j])) * calibration.step;
      squares += (result - exact[j]) * (result - exact[j]);
    }
  }
  return std::sqrt(squares / static_cast<double>(values));
}

}  // namespace

Simulation simulate(std::size_t size, const Settings& settings) {
  const double noise = privacy::solve_noise({settings.epsilons.front(), settings.delta},
                                            settings.steps, settings.sampling_rate);
  Simulation simulation{.size = size, .noise_multiplier = noise};
  lakkos::io::Progress progress("ranks simulated", settings.threats.size() * (2 * most_ranks - 1));
  std::uint64_t done = 0;
  for (const auto& threat : settings.threats) {
    for (int ranks = 1; ranks <= most_ranks; ranks *= 2) {
      const int colluders = std::min(settings.colluders, ranks - 1);
      const double honest = threat == "local" ? 1 : ranks - colluders;
      const auto calibration =
          privacy::calibrate(size, ranks, privacy::Unit::record, make_threat(threat, colluders),
                             {.clip = 1, .noise_multiplier = noise, .max_records = ranks});
      const auto error =
          calibration.bits == 32 ? simulated_error<std::int32_t> : simulated_error<std::int64_t>;
      simulation.errors.push_back({.threat = threat,
                                   .ranks = ranks,
                                   .bits = calibration.bits,
                                   .simulated = error(size, ranks, calibration),
                                   .formula = noise * std::sqrt(ranks / honest),
                                   .wire_epsilon = wire_epsilon(calibration, settings)});
      progress.set(done += ranks);
    }
  }
  return simulation;
}

}  // namespace private_training
