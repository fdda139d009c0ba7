#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/accountant.hpp>
#include <lakkos/privacy/detail/closeness.hpp>
#include <lakkos/privacy/terms.hpp>
#include <lakkos/privacy/unit.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace lakkos::privacy::detail {

/// One call of a mechanism.
struct Release {
  double noise_multiplier = 0;
  double sampling_rate = 1;
  Unit unit = Unit::record;
  double draws = 0;  ///< of all ranks
};

/// So much of a budget. The books are kept in whole numbers, so that adding up rounds nothing.
struct Amount {
  std::int64_t loss = 0;   ///< steps, or without a schedule, parts of the divergence allowed
  std::int64_t draws = 0;  ///< parts of the draws allowed

  bool operator==(const Amount&) const = default;
};

/// The parts into which an allowance is divided.
inline constexpr std::int64_t budget_parts = std::int64_t{1} << 61;

/// The share of delta that pays for the sampler's distance from the true distribution.
inline constexpr double draws_share = 0x1p-20;

/// Every real number in a price is moved against the user by this share, far above its rounding.
inline constexpr double price_margin = 0x1p-32;

inline constexpr double least_renyi_order = 1.01;
inline constexpr double most_renyi_order = 10'000;

/// The delta that is left for the accountants.
inline double accounted_delta(const Terms& terms) {
  return terms.delta * (1 - draws_share * (1 + price_margin));
}

inline double draws_allowed(const Terms& terms) {
  return terms.delta * (draws_share / draw_error) / (1 + std::exp(terms.epsilon));
}

/// What epsilon exceeds a divergence of this order by (Canonne, Kamath and Steinke, 2020), rounded
/// up.
inline double conversion_cost(const Terms& terms, double order) {
  const double gain = -std::log1p(-1 / order) + std::log(order) / (order - 1);
  const double loss = -std::log(accounted_delta(terms)) / (order - 1);
  return loss * (1 + price_margin) - gain * (1 - price_margin);
}

inline double divergence_allowed(const Terms& terms, double order) {
  return terms.epsilon - conversion_cost(terms, order);
}

/// The order, of those that are 1 plus a number of three digits, that allows the most releases
/// without sampling. Their divergence is proportional to the order.
inline double best_renyi_order(const Terms& terms) {
  const auto worth = [&](double order) { return divergence_allowed(terms, order) / order; };
  double best = most_renyi_order;
  for (const double thousandths : {0.1, 1.0, 10.0, 100.0, 1e3, 1e4}) {
    for (int digits = 100; digits < 1000; ++digits) {
      const double order = (1000 + digits * thousandths) / 1000;
      if (worth(order) > worth(best)) best = order;
    }
  }
  return best;
}

inline void check_terms(const Terms& terms) {
  using lakkos::detail::require;
  require(terms.epsilon > 0, "a budget's epsilon is ", terms.epsilon, ", not above 0");
  require(terms.delta > 0 && terms.delta < 1, "a budget's delta is ", terms.delta,
          ", not between 0 and 1");
  require(draws_allowed(terms) >= 1, "a budget of epsilon ", terms.epsilon, " and delta ",
          terms.delta, " cannot pay for the sampler's error in even one draw; lower epsilon");
  require(terms.steps >= 0 && terms.steps <= budget_parts, "a budget's steps are ", terms.steps,
          ", not from 0 to 2^61");
  require(terms.sampling_rate > 0 && terms.sampling_rate <= 1, "a budget's sampling rate is ",
          terms.sampling_rate, ", not above 0 and at most 1");
  require(terms.block_share >= 0 && terms.block_share <= 1, "a budget's block share is ",
          terms.block_share, ", not from 0 to 1");
  if (terms.renyi_order == 0) return;
  require(terms.steps == 0, "a budget with steps has no use for a Renyi order; give one of them");
  require(terms.renyi_order >= least_renyi_order && terms.renyi_order <= most_renyi_order,
          "a budget's Renyi order is ", terms.renyi_order, ", not from ", least_renyi_order, " to ",
          most_renyi_order);
  require(divergence_allowed(terms, terms.renyi_order) > 0, "at Renyi order ", terms.renyi_order,
          ", a delta of ", terms.delta, " alone takes an epsilon of ",
          conversion_cost(terms, terms.renyi_order), ", and the budget has ", terms.epsilon);
}

/// `part` of `whole` in parts, rounded up and at least 1. More than `budget_parts` if it is more.
inline std::int64_t parts_of(double part, double whole) {
  const double share = part / whole * (1 + price_margin);
  if (!(share <= 1)) return budget_parts + 1;
  const double parts = std::ceil(share * static_cast<double>(budget_parts));
  return static_cast<std::int64_t>(std::max(parts, 1.0));
}

/// Rounds up to nine digits, so that a multiplier copied from a message is the stored one.
inline double short_above(double value) {
  const double scale = std::pow(10, 8 - std::floor(std::log10(value)));
  return std::max(value, std::ceil(value * scale) / scale);
}

/// Terms that leave nothing open, and the prices that follow from them.
struct Tariff {
  Terms terms;
  double noise_multiplier = 0;

  static Tariff settle(Terms terms) {
    check_terms(terms);
    if (terms.steps > 0) {
      const Guarantee guarantee{.epsilon = terms.epsilon, .delta = accounted_delta(terms)};
      return {terms, short_above(solve_noise(guarantee, terms.steps, terms.sampling_rate))};
    }
    if (terms.renyi_order == 0) terms.renyi_order = best_renyi_order(terms);
    check_terms(terms);
    return {terms, 0};
  }

  [[nodiscard]] Amount whole() const {
    return {.loss = terms.steps > 0 ? terms.steps : budget_parts, .draws = budget_parts};
  }

  [[nodiscard]] Amount block() const {
    const auto share = [&](std::int64_t all) {
      const double parts = terms.block_share * static_cast<double>(all);
      return std::min(all, static_cast<std::int64_t>(parts * (1 + 0x1p-50)));  // 0.29 of 100 is 29
    };
    return {.loss = share(whole().loss), .draws = share(whole().draws)};
  }

  /// Throws `InvalidArgument` for a release that the terms do not cover.
  [[nodiscard]] Amount price(const Release& release) const {
    using lakkos::detail::require;
    const double noise = release.noise_multiplier;
    const double rate = release.sampling_rate;
    require(noise > 0 && std::isfinite(noise), "a release's noise multiplier is ", noise,
            ", not a finite number above 0");
    require(rate > 0 && rate <= 1, "a release's sampling rate is ", rate,
            ", not above 0 and at most 1");
    require(release.draws >= 0, "a release takes ", release.draws, " draws, not 0 or more");
    const auto draws = parts_of(release.draws, draws_allowed(terms));

    if (terms.steps == 0) {
      const double divergence =
          renyi_divergence({.noise_multiplier = noise, .sampling_rate = rate}, terms.renyi_order);
      return {parts_of(divergence, divergence_allowed(terms, terms.renyi_order)), draws};
    }
    require(noise >= noise_multiplier, "the noise multiplier is ", noise,
            ", and the budget's steps need at least ", noise_multiplier);
    require(rate <= terms.sampling_rate, "the sampling rate is ", rate,
            ", and the budget's steps allow at most ", terms.sampling_rate);
    return {1, draws};
  }

  /// An upper bound on the epsilon of releases that cost `loss` together.
  [[nodiscard]] double epsilon(std::int64_t loss) const {
    if (loss == 0) return 0;
    if (terms.steps > 0) {
      const Stage stage{noise_multiplier, terms.sampling_rate, loss};
      return std::min(terms.epsilon, tight_epsilon(stage, accounted_delta(terms)));
    }
    const double order = terms.renyi_order;
    const double share = static_cast<double>(loss) / static_cast<double>(budget_parts);
    return std::clamp(share * divergence_allowed(terms, order) + conversion_cost(terms, order), 0.0,
                      terms.epsilon);
  }
};

}  // namespace lakkos::privacy::detail
