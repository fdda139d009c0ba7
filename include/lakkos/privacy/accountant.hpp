#pragma once

#include <lakkos/privacy/analytic.hpp>
#include <lakkos/privacy/detail/composition.hpp>
#include <lakkos/privacy/detail/threshold.hpp>
#include <lakkos/privacy/renyi.hpp>
#include <lakkos/privacy/stage.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

namespace lakkos::privacy {

/// An upper bound on the ε of `stages` together at `delta`. It is exact if nothing is sampled, and
/// never above `renyi_epsilon`. With sampling it composes privacy-loss distributions, in time that
/// grows with the number of different stages and the logarithm of their steps. Its excess over the
/// true ε, usually under 0.01%, varies with the arguments, so it is monotone only to within that.
///
/// Throws `InvalidArgument` for a stage or a δ out of range.
[[nodiscard]] inline double tight_epsilon(std::span<const Stage> stages, double delta) {
  detail::check_delta(delta);
  if (!detail::check_stages(stages)) return 0;

  double shift = 0;
  bool sampled = false;
  for (const Stage& stage : stages) {
    shift = detail::joint_shift(shift, stage);
    sampled = sampled || (stage.sampling_rate < 1 && stage.steps > 0);
  }
  const double without_sampling = detail::gaussian_epsilon(shift, delta);
  if (!sampled || without_sampling == 0) return without_sampling;
  return std::min({without_sampling, renyi_epsilon(stages, delta).epsilon,
                   detail::composed_epsilon(stages, delta)});
}

[[nodiscard]] inline double tight_epsilon(const Stage& stage, double delta) {
  return tight_epsilon(std::span(&stage, 1), delta);
}

/// The least noise multiplier for which `tight_epsilon` of `steps` releases meets `guarantee`. The
/// result always meets it, and is within a relative 1e-5 of one that does not (1e-13 unsampled).
///
/// Throws `InvalidArgument` for an argument out of range, and for a δ so large that a sampled run
/// would meet it with no noise at all.
[[nodiscard]] inline double solve_noise(Guarantee guarantee, std::int64_t steps,
                                        double sampling_rate = 1) {
  using lakkos::detail::require;
  require(steps > 0, "the number of steps must be positive, but is ", steps);
  detail::check_guarantee(guarantee);
  detail::check_stage({1, sampling_rate, steps});
  const auto count = static_cast<double>(steps);
  const double ever_sampled = -std::expm1(count * std::log1p(-sampling_rate));
  require(guarantee.delta < ever_sampled, "delta is ", guarantee.delta,
          ", which needs no noise and protects nobody: it must be below ", ever_sampled,
          ", the chance that a unit is ever sampled");

  const auto excess = [=](double noise) {
    const double epsilon = tight_epsilon(Stage{noise, sampling_rate, steps}, guarantee.delta);
    return std::log1p((epsilon - guarantee.epsilon) / guarantee.epsilon);
  };
  // Many sampled steps come close to one Gaussian release of shift q √(T (e^(1/z²) − 1)).
  const double spread = analytic_noise(guarantee) * sampling_rate * std::sqrt(count);
  const double noise =
      sampling_rate == 1
          ? detail::least_accepted(excess, spread, 1e-13)
          : detail::least_accepted(excess, 1 / std::sqrt(std::log1p(1 / (spread * spread))), 1e-5);
  require(std::isfinite(noise), "no noise multiplier below 1e300 gives epsilon ", guarantee.epsilon,
          " at delta ", guarantee.delta);
  return noise;
}

}  // namespace lakkos::privacy
