#pragma once

#include <lakkos/privacy/detail/gaussian.hpp>
#include <lakkos/privacy/stage.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

namespace lakkos::privacy {

/// An ε, and the Rényi order that gave it.
struct RenyiBound {
  double epsilon = 0;
  double order = 0;
};

/// 1.1 to 10.9 by tenths, 11 to 63, 128, 256, 512 and 1,024.
inline constexpr std::array<double, 156> default_orders = [] {
  std::array<double, 156> orders{};
  std::size_t count = 0;
  for (int tenths = 11; tenths < 110; ++tenths) orders[count++] = tenths / 10.0;
  for (int order = 11; order < 64; ++order) orders[count++] = order;
  for (int order = 128; order <= 1024; order *= 2) orders[count++] = order;
  return orders;
}();

namespace detail {

inline void check_order(double order) {
  lakkos::detail::require(order > 1 && std::isfinite(order),
                          "a Renyi order must be above 1 and finite, but is ", order);
}

/// e^x − 1 − x, without cancellation.
inline double exp_remainder(double x) {
  if (std::abs(x) > 0.1) return std::expm1(x) - x;
  double series = 1;
  for (int k = 11; k > 2; --k) series = 1 + series * x / k;
  return series * x * x / 2;
}

/// ln(r^α − 1 − α(r − 1)) for the likelihood ratio r = e^loss.
inline double log_moment_excess(double loss, double order) {
  const double power = (order - 1) * loss;
  if (power > 700) return order * loss;
  return loss + std::log(exp_remainder(power) + (order - 1) * exp_remainder(-loss));
}

/// The divergence of one sampled step: ln E[r^α] / (α − 1), under the output without the unit. The
/// other direction is never greater (Mironov, Talwar and Zhang, arXiv 1908.10530).
///
/// As E[r] = 1, the moment exceeds 1 by the mean of a term that is never negative, which keeps its
/// precision at any rate. That term is analytic within π/μ of the real axis, so at this spacing the
/// trapezoid rule is exact to rounding.
inline double sampled_divergence(double shift, double rate, double order) {
  constexpr double reach = 12;
  const double spacing = 0.4 / std::max(shift, 1.0);
  const double nodes = (std::max(order, 2.0) * shift + 2 * reach) / spacing;

  // Minkowski's inequality gives a bound, which is exact to rounding once it is large.
  const double log_norm = sampled_loss((order - 1) * shift * shift / 2, rate);
  if (log_norm > 40 || nodes > 1e6) return log_norm * order / (order - 1);

  double log_scale = -1e300;
  double sum = 0;
  for (int i = 0; i < nodes; ++i) {
    const double x = i * spacing - reach;
    const double loss = sampled_loss(shift * (x - shift / 2), rate);
    const double term = log_normal_density(x) + log_moment_excess(loss, order);
    if (term > log_scale) {
      sum *= std::exp(log_scale - term);
      log_scale = term;
    }
    sum += std::exp(term - log_scale);
  }
  const double log_excess = log_scale + std::log(sum * spacing);
  return (log_excess > 40 ? log_excess : std::log1p(std::exp(log_excess))) / (order - 1);
}

/// The ε that a divergence of one order implies (Canonne, Kamath and Steinke, arXiv 2004.00010).
inline double renyi_to_epsilon(double divergence, double order, double delta) {
  const double price = std::log1p(-1 / order) - (std::log(delta) + std::log(order)) / (order - 1);
  return std::max(divergence + price, 0.0);
}

}  // namespace detail

/// The Rényi divergence of all the steps of `stage`, at any `order` above 1. Stages add up.
///
/// Throws `InvalidArgument` for a stage or an order out of range.
[[nodiscard]] inline double renyi_divergence(const Stage& stage, double order) {
  detail::check_stage(stage);
  detail::check_order(order);
  if (stage.steps == 0) return 0;
  const auto steps = static_cast<double>(stage.steps);
  const double shift = 1 / stage.noise_multiplier;
  if (stage.sampling_rate == 1) return steps * order * shift * shift / 2;
  constexpr double round_up = 1 + 1e-12;
  return steps * detail::sampled_divergence(shift, stage.sampling_rate, order) * round_up;
}

/// The least ε that any of `orders` proves for `stages` together at `delta`.
///
/// Throws `InvalidArgument` for a stage, a δ or an order out of range, and if there is no order.
[[nodiscard]] inline RenyiBound renyi_epsilon(std::span<const Stage> stages, double delta,
                                              std::span<const double> orders = default_orders) {
  const bool releases = detail::check_stages(stages);
  detail::check_delta(delta);
  lakkos::detail::require(!orders.empty(), "at least one Renyi order is needed");

  RenyiBound best{releases ? detail::unbounded : 0, orders.front()};
  for (const double order : orders) {
    detail::check_order(order);
    if (detail::renyi_to_epsilon(0, order, delta) >= best.epsilon) continue;
    double divergence = 0;
    for (const Stage& stage : stages) divergence += renyi_divergence(stage, order);
    const double epsilon = detail::renyi_to_epsilon(divergence, order, delta);
    if (epsilon < best.epsilon) best = {epsilon, order};
  }
  return best;
}

[[nodiscard]] inline RenyiBound renyi_epsilon(const Stage& stage, double delta,
                                              std::span<const double> orders = default_orders) {
  return renyi_epsilon(std::span(&stage, 1), delta, orders);
}

}  // namespace lakkos::privacy
