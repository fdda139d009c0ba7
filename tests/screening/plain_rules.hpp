#pragma once

#include <lakkos/screening/assay.hpp>
#include <lakkos/screening/rules.hpp>

#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstddef>
#include <limits>
#include <type_traits>
#include <vector>

#include "support/plain_lattice.hpp"

// The rules, straight from their definitions: each cost visits every state.
namespace lakkos::test {

using lattice::Mask;

/// The chance of a positive outcome, from either form of assay.
template <class Model>
double chance_of_positive(const Model& assay, int attribute, int size, int positives) {
  if constexpr (std::is_invocable_v<Model, int, int>) {
    return assay(size, positives);
  } else {
    return assay(attribute, size, positives);
  }
}

/// The chance in `state` that a test of `pool` is positive for exactly the attributes in `result`.
template <class Model>
double plain_likelihood(const PlainLattice& plain, const Model& assay, Mask pool, Mask result,
                        Mask state) {
  double likelihood = 1;
  for (int k = 0; k < plain.attributes; ++k) {
    const double p = chance_of_positive(assay, k, std::popcount(pool),
                                        std::popcount(plain.positives(state, k) & pool));
    likelihood *= (result >> k & 1) != 0 ? p : 1 - p;
  }
  return likelihood;
}

/// Bayes' rule on a test's result. Returns the probability that it had.
template <class Model>
double plain_observe(PlainLattice& plain, const Model& assay, Mask pool, Mask result) {
  return static_cast<double>(
      plain.update([&](Mask s) { return plain_likelihood(plain, assay, pool, result, s); }));
}

inline std::vector<screening::Outcome> outcomes_of(Mask result, int attributes) {
  std::vector<screening::Outcome> outcomes(attributes, screening::Outcome::negative);
  for (int k = 0; k < attributes; ++k) {
    if ((result >> k & 1) != 0) outcomes[k] = screening::Outcome::positive;
  }
  return outcomes;
}

inline double surprise(double p) { return p > 0 ? -p * std::log2(p) : 0; }

inline double distance_from_uniform(const std::vector<double>& cells) {
  double distance = 0;
  for (const double cell : cells) {
    distance += std::abs(cell - 1 / static_cast<double>(cells.size()));
  }
  return distance;
}

/// How unevenly the states fall into cells, by which pools hold which attributes.
inline double plain_imbalance(const PlainLattice& plain, const std::vector<Mask>& pools) {
  std::vector<double> cells(std::size_t{1} << (pools.size() * plain.attributes));
  for (Mask state = 0; state < plain.states(); ++state) {
    std::size_t cell = 0;
    for (const Mask pool : pools) {
      for (int k = 0; k < plain.attributes; ++k) {
        cell = 2 * cell + ((plain.positives(state, k) & pool) != 0 ? 1 : 0);
      }
    }
    cells[cell] += plain.probability(state);
  }
  return distance_from_uniform(cells);
}

inline double plain_cost(const PlainLattice& plain, screening::Halving /*rule*/, Mask pool) {
  return plain_imbalance(plain, {pool});
}

inline double plain_cost(const PlainLattice& plain, screening::Balanced /*rule*/, Mask pool) {
  return plain_imbalance(plain, {pool});
}

/// Minus the mutual information of the state and the result.
template <class Model>
double plain_cost(const PlainLattice& plain, const screening::Information<Model>& rule, Mask pool) {
  double information = 0;
  for (Mask result = 0; result < Mask{1} << plain.attributes; ++result) {
    double evidence = 0;
    for (Mask state = 0; state < plain.states(); ++state) {
      const double likelihood = plain_likelihood(plain, rule.assay, pool, result, state);
      evidence += plain.probability(state) * likelihood;
      information -= plain.probability(state) * surprise(likelihood);
    }
    information += surprise(evidence);
  }
  return -information;
}

template <screening::PoolCost Rule>
double plain_cost(const PlainLattice& plain, const Rule& rule, Mask pool) {
  screening::Candidate candidate{pool, std::popcount(pool), plain.attributes};
  for (Mask state = 0; state < plain.states(); ++state) {
    for (int k = 0; k < plain.attributes; ++k) {
      if ((plain.positives(state, k) & pool) == 0) {
        candidate.all_negative[k] += plain.probability(state);
      }
    }
  }
  return rule(candidate);
}

/// The cost that a score stands for: of information, more is better.
template <class Rule>
double cost_of_score(const Rule& /*rule*/, double score) {
  return score;
}

template <class Model>
double cost_of_score(const screening::Information<Model>& /*rule*/, double score) {
  return -score;
}

inline constexpr double forbidden = std::numeric_limits<double>::infinity();

/// The cost of every pool, or `forbidden`.
template <class Cost>
std::vector<double> scan_pools(int subjects, screening::Limits limits, const Cost& cost) {
  std::vector<double> costs(std::size_t{1} << subjects, forbidden);
  for (Mask pool = 1; pool < costs.size(); ++pool) {
    if ((pool & limits.unavailable) != 0 || std::popcount(pool) > limits.max_pool_size) continue;
    if (const double value = cost(pool); std::isfinite(value)) costs[pool] = value;
  }
  return costs;
}

template <class Scalar>
inline constexpr double tie_width = std::is_same_v<Scalar, float> ? 1e-5 : 1e-12;

/// Checks that `pool` is the lowest that ties with the best. Rounding may move the edge of a tie by
/// half its width.
template <class Scalar>
void check_pool(const std::vector<double>& costs, Mask pool) {
  const double best = *std::min_element(costs.begin(), costs.end());
  const auto surely_ties = std::find_if(costs.begin(), costs.end(), [&](double cost) {
    return cost <= best + 0.5 * tie_width<Scalar>;
  });
  REQUIRE(pool <= static_cast<Mask>(surely_ties - costs.begin()));
  if (best != forbidden) REQUIRE(costs[pool] - best <= 1.5 * tie_width<Scalar>);
}

template <class Scalar, class Rule>
void check_choice(const std::vector<double>& costs, const Rule& rule, screening::Choice choice) {
  CAPTURE(choice.pool, choice.score);
  check_pool<Scalar>(costs, choice.pool);
  const double cost = choice.pool == 0 ? 0 : costs[choice.pool];
  REQUIRE(std::abs(cost_of_score(rule, choice.score) - cost) <= tie_width<Scalar>);
}

}  // namespace lakkos::test
