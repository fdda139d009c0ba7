#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

// The pair of outputs behind every accountant: N(0, 1) without a unit, and with it
// (1 − q) N(0, 1) + q N(μ, 1). Here q is the sampling rate, and the shift μ is one over the noise
// multiplier.
namespace lakkos::privacy::detail {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// The most that one operation on doubles is off by, relatively.
inline constexpr double roundoff = 0x1p-53;

inline double log_normal_density(double x) { return -x * x / 2 - 0.91893853320467274178; }

inline double normal_tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

/// The normal tail over the density, for x above −30.
inline double mills_ratio(double x) {
  if (x < 4) return normal_tail(x) * std::exp(-log_normal_density(x));
  double fraction = x;
  for (int k = 48; k > 0; --k) fraction = x + k / fraction;
  return 1 / fraction;
}

/// ln δ(ε) without sampling, good to about 1e-12. Where δ is below every double, a bound on it.
inline double gaussian_log_delta(double shift, double epsilon) {
  const double a = epsilon / shift - shift / 2;
  if (a > 40) return log_normal_density(40);
  if (a < -1) {
    return std::log1p(-normal_tail(-a) - std::exp(log_normal_density(a)) * mills_ratio(a + shift));
  }
  if (shift > 0.05) {
    return log_normal_density(a) + std::log(mills_ratio(a) - mills_ratio(a + shift));
  }
  // That difference would cancel, so its derivative is integrated by Gauss's three-point rule.
  const auto slope = [=](double node) {
    const double x = a + shift * (1 + node) / 2;
    return 1 - x * mills_ratio(x);
  };
  const double node = std::sqrt(0.6);
  return log_normal_density(a) + std::log(shift) +
         std::log((5 * slope(-node) + 8 * slope(0) + 5 * slope(node)) / 18);
}

/// ln(1 − q + q e^loss): the privacy loss of an output whose loss without sampling is `loss`.
inline double sampled_loss(double loss, double rate) {
  if (rate == 1) return loss;
  if (loss > 700) {
    const double sampled = loss + std::log(rate);
    return sampled + std::log1p((1 - rate) * std::exp(-sampled));
  }
  const double change = rate * std::expm1(loss);
  return change > -0.5 ? std::log1p(change) : std::log(1 - rate + rate * std::exp(loss));
}

/// The inverse of `sampled_loss`, and −∞ below its range.
inline double unsampled_loss(double loss, double rate) {
  if (rate == 1) return loss;
  if (loss > 1) return loss - std::log(rate) + std::log1p((rate - 1) * std::exp(-loss));
  if (loss < -1) return std::log(std::max(std::exp(loss) - (1 - rate), 0.0) / rate);
  return std::log1p(std::max(std::expm1(loss) / rate, -1.0));
}

}  // namespace lakkos::privacy::detail
