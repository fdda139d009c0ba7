#pragma once

#include <lakkos/privacy/detail/gaussian.hpp>
#include <lakkos/privacy/detail/loss_distribution.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

namespace lakkos::privacy::detail {

/// How the neighbour differs from the data set on which the mechanism runs.
enum class Change { removal, addition };

/// The loss of one release as a function of its standardised noise t, given whether the unit was in
/// the sample. It rises with t. For an addition the privacy loss is its negative.
struct LossCurve {
  double shift;
  double rate;
  bool present;

  [[nodiscard]] double operator()(double t) const { return sampled_loss(exponent(t), rate); }

  [[nodiscard]] double inverse(double loss) const {
    return unsampled_loss(loss, rate) / shift - offset();
  }

  /// The most that the rounding of t and of the formula has moved `loss`, the value at t.
  [[nodiscard]] double error(double t, double loss) const {
    const double slope = rate * std::exp(std::min(exponent(t) - loss, -std::log(rate)));
    return 16 * roundoff * (std::abs(loss) + slope * shift * (std::abs(t) + shift + 1));
  }

  [[nodiscard]] double offset() const { return present ? shift / 2 : -shift / 2; }
  [[nodiscard]] double exponent(double t) const { return shift * (t + offset()); }
};

/// The nodes and weights of the five-point Gauss-Legendre rule on [0, 1].
inline constexpr std::array<std::pair<double, double>, 5> legendre_rule{
    {{0.046910077030668003601, 0.11846344252809454376},
     {0.23076534494715845448, 0.23931433524968323402},
     {0.5, 0.28444444444444444444},
     {0.76923465505284154552, 0.23931433524968323402},
     {0.95308992296933199640, 0.11846344252809454376}}};

/// Adds to `losses` the outputs on `curve` whose noise is within `reach`, with the chance `weight`.
///
/// Differences of normal tails would cancel in a narrow cell, so each cell is integrated. Panels
/// end at grid points, and are so short that the rule is off by less than 1e-13.
inline void integrate_losses(LossDistribution& losses, const LossCurve& curve, double sign,
                             double weight, double centre, double reach) {
  const double finest = losses.bands.front().step();
  const double log_weight = std::log(weight * certainty);
  double edge = curve(-reach);
  double t = -reach;
  double most_panels = 0;
  while (t < reach) {
    const int level =
        std::ilogb(std::max(std::abs(edge - centre) / losses.resolution / finest, 0.5));
    const std::size_t k = level < 0 ? 0 : static_cast<std::size_t>(level) + 1;
    while (losses.bands.size() <= k) losses.bands.emplace_back(2 * losses.bands.back().step());
    LossBand& band = losses.bands[k];

    edge = (std::floor(edge / band.step()) + 1) * band.step();
    const double cell_end = std::min(curve.inverse(edge), reach);
    double panels = 0;
    while (t < cell_end) {
      ++panels;
      const double panel_end = std::min(t + 0.5 / (std::abs(t) + curve.shift + 3), cell_end);
      const double width = panel_end - t;
      for (const auto& [node, share] : legendre_rule) {
        const double noise = t + node * width;
        const double loss = curve(noise);
        band.deposit(sign * loss + curve.error(noise, loss),
                     share * width * std::exp(log_normal_density(noise) + log_weight));
      }
      t = panel_end;
    }
    most_panels = std::max(most_panels, panels);
  }
  // A point sums the nodes of the cells on either side, and strays from the next two.
  losses.slack += 4 * most_panels * legendre_rule.size() * roundoff;
}

/// The losses of one release. Its tails are cut at a mass of `allowance`, in units of `certainty`.
inline LossDistribution release_losses(double shift, double rate, Change change, double allowance,
                                       int resolution) {
  const double reach = std::sqrt(2 * (std::log(certainty) - std::log(allowance)));
  const bool removal = change == Change::removal;
  const LossCurve absent{shift, rate, false};
  const LossCurve present{shift, rate, true};

  const LossCurve& usual = removal && rate > 0.5 ? present : absent;
  const double centre = usual(0);
  const double range = (removal ? present : absent)(reach)-absent(-reach);
  const double bulk = std::max(
      {usual(1) - centre, std::ldexp(range, 1 - max_bands), std::ldexp(std::abs(centre), -24)});

  // Both tails beyond `reach` hold less than e^(−reach²/2), which is the allowance. The slack
  // covers the quadrature, and exponents of up to 800 that are off by a few roundings.
  LossDistribution losses{
      .resolution = resolution, .cut = allowance, .allowance = allowance, .slack = 2e-12};
  losses.bands.emplace_back(std::ldexp(1.0, std::ilogb(bulk / resolution)));
  if (!removal) {
    integrate_losses(losses, absent, -1, 1, centre, reach);
  } else {
    if (rate < 1) integrate_losses(losses, absent, 1, 1 - rate, centre, reach);
    integrate_losses(losses, present, 1, rate, centre, reach);
  }
  regrid(losses);
  return losses;
}

}  // namespace lakkos::privacy::detail
