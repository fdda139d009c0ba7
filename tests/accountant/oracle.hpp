#pragma once

#include <lakkos/privacy/stage.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

// The definitions, computed in ways that share nothing with the library.
namespace accountant_test {

using lakkos::privacy::Stage;
using Real = long double;

inline Real tail(Real x) { return std::erfc(x / std::numbers::sqrt2_v<Real>) / 2; }

inline Real density(Real x) {
  return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi_v<Real>);
}

/// |C(n, k)|, for any real n.
inline Real choose(Real n, int k) {
  return std::exp(std::lgamma(n + 1) - std::lgamma(Real(k + 1)) - std::lgamma(n - k + 1));
}

/// The likelihood ratio, with the unit over without it, of an output x in deviations of the noise.
inline Real ratio(const Stage& stage, Real x) {
  const Real shift = 1 / Real(stage.noise_multiplier);
  return 1 - Real(stage.sampling_rate) + stage.sampling_rate * std::exp(shift * (x - shift / 2));
}

/// δ(ε) of one release, for any real ε, from the output at which the ratio crosses e^±ε.
inline Real one_step_delta(const Stage& stage, Real epsilon, bool removal) {
  const Real shift = 1 / Real(stage.noise_multiplier);
  const Real q = stage.sampling_rate;
  const Real crossing = (std::exp(removal ? epsilon : -epsilon) - (1 - q)) / q;
  if (crossing <= 0) return removal ? 1 - std::exp(epsilon) : 0;
  const Real x = std::log(crossing) / shift + shift / 2;
  return removal ? q * (tail(x - shift) - crossing * tail(x))
                 : q * std::exp(epsilon) * (crossing * tail(-x) - tail(shift - x));
}

/// δ(ε) of one release of each stage, by integrating over the first one's output.
inline Real two_step_delta(const Stage& first, const Stage& second, Real epsilon, bool removal) {
  constexpr int per_unit = 100;
  Real sum = 0;
  for (int i = -25 * per_unit; i < 30 * per_unit; ++i) {
    const Real x = Real(i) / per_unit;
    const Real r = ratio(first, x);
    sum += removal ? density(x) * r * one_step_delta(second, epsilon - std::log(r), true)
                   : density(x) * one_step_delta(second, epsilon + std::log(r), false);
  }
  return sum / per_unit;
}

/// ln δ(ε) of many steps, for a removal, by inverting the loss's Laplace transform along the line
/// Re s = order − 1. `period` must be so long that δ(ε ± period) e^(±period Re s) is negligible.
inline double log_delta_by_inversion(const Stage& stage, double epsilon, double order,
                                     double period) {
  const auto log_term = [&](double t) {
    const std::complex<double> s(order - 1, t);
    std::complex<double> moment = 0;
    for (int i = -100; i < 100 + 10 * order / stage.noise_multiplier; ++i) {
      const double x = i / 10.0;
      moment += std::exp((s + 1.0) * std::log(double(ratio(stage, x))) - x * x / 2);
    }
    moment /= 10 * std::sqrt(2 * std::numbers::pi);
    return double(stage.steps) * std::log(moment) - s * epsilon - std::log(s * (s + 1.0));
  };
  const double peak = log_term(0).real();
  double sum = 1;
  for (int k = 1;; ++k) {
    const std::complex<double> term = std::exp(log_term(2 * std::numbers::pi * k / period) - peak);
    sum += 2 * term.real();
    if (std::abs(term) < 1e-13) return peak + std::log(sum / period);
  }
}

/// The Rényi divergence of one step at a whole order, by the binomial theorem.
inline double binomial_divergence(const Stage& stage, int order) {
  const Real q = stage.sampling_rate;
  const Real variance = Real(stage.noise_multiplier) * stage.noise_multiplier;
  Real excess = 0;
  for (int k = 2; k <= order; ++k) {
    excess += choose(order, k) * std::pow(q, k) * std::pow(1 - q, order - k) *
              std::expm1(k * (k - 1) / (2 * variance));
  }
  return double(std::log1p(excess) / (order - 1));
}

/// The same at a fractional order, by the series of Mironov, Talwar and Zhang (arXiv 1908.10530,
/// section 3.3). Its terms alternate beyond the order. Without signs it is dp_accounting's bound,
/// and stops where that does.
inline double series_divergence(const Stage& stage, double order, bool with_signs) {
  const Real q = stage.sampling_rate;
  const Real z = stage.noise_multiplier;
  if (q == 1) return double(order / (2 * z * z));
  const Real split = z * z * std::log(1 / q - 1) + 0.5L;
  const auto part = [&](Real power, Real distance) {
    const Real x = distance / z;
    const Real log_tail =
        x < 100 ? std::log(tail(x)) : std::log(density(0) / (x + 1 / (x + 2 / x))) - x * x / 2;
    return std::exp(power * std::log(q) + (order - power) * std::log(1 - q) +
                    power * (power - 1) / (2 * z * z) + log_tail);
  };
  Real moment = 0;
  Real coefficient = 1;
  for (int i = 0; i < 2000; ++i) {
    const Real rest = Real(order) - i;
    const Real below = std::abs(coefficient) * part(i, i - split);
    const Real above = std::abs(coefficient) * part(rest, split - rest);
    moment += with_signs ? std::copysign(below + above, coefficient) : below + above;
    if (!with_signs && rest < 0 && std::max(below, above) < moment * std::exp(-30.0L)) break;
    coefficient *= rest / (i + 1);
  }
  return double(std::log(moment) / (order - 1));
}

inline double to_epsilon(double divergence, double order, double delta) {
  return divergence + std::log(1 - 1 / order) - std::log(delta * order) / (order - 1);
}

}  // namespace accountant_test
