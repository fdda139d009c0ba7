#pragma once

#include <lakkos/privacy/detail/gaussian.hpp>
#include <lakkos/privacy/detail/threshold.hpp>
#include <lakkos/privacy/stage.hpp>

#include <algorithm>
#include <cmath>

namespace lakkos::privacy {
namespace detail {

inline constexpr double analytic_tolerance = 1e-14;

/// Positive unless the mechanism meets the guarantee with room for every rounding error.
inline double gaussian_excess(double shift, const Guarantee& guarantee) {
  const double log_delta = std::log(guarantee.delta);
  return gaussian_log_delta(shift * (1 + 16 * roundoff), guarantee.epsilon) - log_delta +
         1e-11 * std::min(1.0, -log_delta);
}

/// Unsampled releases compose to one, whose shift is the root of the sum of their squares. This
/// adds the steps of `stage`, as if unsampled, and rounds up.
inline double joint_shift(double shift, const Stage& stage) {
  const double added = std::sqrt(static_cast<double>(stage.steps)) / stage.noise_multiplier;
  return shift == 0 ? added : std::hypot(shift, added) * (1 + 4 * roundoff);
}

inline double gaussian_epsilon(double shift, double delta) {
  if (shift > 1e150) return unbounded;
  const auto excess = [=](double epsilon) { return gaussian_excess(shift, {epsilon, delta}); };
  if (excess(0) <= 0) return 0;
  return least_accepted(excess, shift * (shift / 2 + 4), analytic_tolerance);
}

}  // namespace detail

/// The least ε of one Gaussian release at `delta`, rounded up. Infinite if it is beyond 1e299.
///
/// Throws `InvalidArgument` for a multiplier or a δ out of range.
[[nodiscard]] inline double analytic_epsilon(double noise_multiplier, double delta) {
  detail::check_stage({.noise_multiplier = noise_multiplier});
  detail::check_delta(delta);
  return detail::gaussian_epsilon(1 / noise_multiplier, delta);
}

/// The least noise multiplier with which one Gaussian release meets `guarantee`, rounded up.
///
/// Throws `InvalidArgument` for a guarantee out of range.
[[nodiscard]] inline double analytic_noise(Guarantee guarantee) {
  detail::check_guarantee(guarantee);
  const auto excess = [=](double noise) { return detail::gaussian_excess(1 / noise, guarantee); };
  return detail::least_accepted(excess, 4 / guarantee.epsilon, detail::analytic_tolerance);
}

}  // namespace lakkos::privacy
