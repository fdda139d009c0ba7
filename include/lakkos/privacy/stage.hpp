#pragma once

#include <lakkos/core/detail/require.hpp>

#include <cmath>
#include <cstdint>
#include <span>

namespace lakkos::privacy {

/// Repeated releases of one Gaussian mechanism. Neighbouring data sets differ by adding or removing
/// one privacy unit.
struct Stage {
  /// The noise's standard deviation over the L2 sensitivity. Positive and finite.
  double noise_multiplier = 0;
  /// The chance that a unit is in a step's secret Poisson sample. Above 0, and at most 1.
  double sampling_rate = 1;
  /// The number of releases, which may be 0.
  std::int64_t steps = 1;
};

/// (ε, δ)-differential privacy, with ε positive and finite, and δ strictly between 0 and 1.
struct Guarantee {
  double epsilon = 0;
  double delta = 0;
};

namespace detail {

inline void check_delta(double delta) {
  lakkos::detail::require(delta > 0 && delta < 1, "delta must be above 0 and below 1, but is ",
                          delta);
}

inline void check_guarantee(const Guarantee& guarantee) {
  lakkos::detail::require(guarantee.epsilon > 0 && std::isfinite(guarantee.epsilon),
                          "epsilon must be positive and finite, but is ", guarantee.epsilon);
  check_delta(guarantee.delta);
}

inline void check_stage(const Stage& stage) {
  using lakkos::detail::require;
  require(stage.noise_multiplier > 0 && std::isfinite(stage.noise_multiplier),
          "the noise multiplier must be positive and finite, but is ", stage.noise_multiplier);
  require(stage.sampling_rate > 0 && stage.sampling_rate <= 1,
          "the sampling rate must be above 0 and at most 1, but is ", stage.sampling_rate);
  require(stage.steps >= 0, "the number of steps must not be negative, but is ", stage.steps);
}

/// Checks every stage, and tells whether any of them has a step.
inline bool check_stages(std::span<const Stage> stages) {
  bool releases = false;
  for (const Stage& stage : stages) {
    check_stage(stage);
    releases = releases || stage.steps > 0;
  }
  return releases;
}

}  // namespace detail
}  // namespace lakkos::privacy
