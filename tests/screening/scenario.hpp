#pragma once

#include <lakkos/screening.hpp>

#include <Kokkos_Core.hpp>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <type_traits>
#include <vector>

#include "plain_rules.hpp"
#include "support/plain_lattice.hpp"
#include "support/spaces.hpp"

// Random histories of testing, played on a plain lattice and then on the library's.
namespace lakkos::test {

using RiskTable = std::vector<std::vector<double>>;  // by subject and attribute

inline double uniform_below(std::mt19937_64& random, double most) {
  return most * static_cast<double>(random() >> 11) * 0x1p-53;
}

inline RiskTable risks_below(std::mt19937_64& random, double most, int subjects, int attributes) {
  RiskTable risks(subjects, std::vector<double>(attributes));
  for (auto& subject : risks) {
    for (double& risk : subject) risk = uniform_below(random, most);
  }
  return risks;
}

/// A lattice of any kind over independent risks.
template <lattice::Lattice Belief, class Exec>
Belief at_risks(const Exec& exec, const RiskTable& risks) {
  if constexpr (std::is_constructible_v<Belief, Exec, RiskTable>) {
    return Belief(exec, risks);
  } else {
    std::vector<double> only(risks.size());
    for (std::size_t i = 0; i < risks.size(); ++i) only[i] = risks[i].at(0);
    return Belief(exec, only);
  }
}

/// Half of the time no limit on size, and half of the time everyone available.
inline screening::Limits random_limits(std::mt19937_64& random, int subjects) {
  screening::Limits limits;
  if (random() % 2 == 0) limits.max_pool_size = 1 + static_cast<int>(random() % (subjects + 1));
  if (random() % 2 == 0) {
    const Mask half = random() % (Mask{1} << subjects);
    limits.unavailable = half & random();
  }
  return limits;
}

struct Scenario {
  static constexpr int steps = 3;
  static constexpr screening::Dilution assay{
      .sensitivity = 0.95, .specificity = 0.9, .dilution = 0.1};

  /// With `odds` other than 1, neighbours share a household, or with several attributes a subject's
  /// infections go together.
  Scenario(std::mt19937_64& random, int subjects, int attributes, double odds)
      : risks(risks_below(random, 0.4, subjects, attributes)), plain(risks) {
    if (subjects > 1 && random() % 4 == 0) {
      risks[0][0] = static_cast<double>(random() % 2);
      plain = PlainLattice(risks);
    }
    const int apart = attributes == 1 ? 1 : subjects;
    plain.update([&](Mask state) { return std::pow(odds, std::popcount(state & state >> apart)); });
    for (Mask state = 0; state < plain.states(); ++state) prior.push_back(plain.probability(state));
    for (int step = 0; step < steps; ++step) {
      pools.push_back(random() % (Mask{1} << subjects));
      results.push_back(random() % (Mask{1} << attributes));
      evidence.push_back(
          pools[step] == 0 ? 1 : plain_observe(plain, assay, pools[step], results[step]));
    }
  }

  RiskTable risks;
  PlainLattice plain;  // after the last step
  std::vector<double> prior;
  std::vector<Mask> pools;  // an empty one is skipped
  std::vector<Mask> results;
  std::vector<double> evidence;
};

template <class Space>
struct TabulatedPrior {
  Kokkos::View<const double*, Space> weights;
  lattice::State states;

  KOKKOS_FUNCTION double operator()(lattice::State state) const { return weights(state); }
  KOKKOS_FUNCTION double operator()(std::int64_t lattice, lattice::State state) const {
    return weights(lattice * states + state);
  }
};

/// A factored lattice starts from the risks, so its scenario must have odds of 1.
template <lattice::Lattice Belief, class Exec>
Belief play(const Exec& exec, const Scenario& scenario) {
  const PlainLattice& plain = scenario.plain;
  Belief belief = [&] {
    if constexpr (Belief::factored) {
      return Belief(exec, scenario.risks);
    } else {
      return Belief(exec, {plain.subjects, plain.attributes},
                    TabulatedPrior<typename Exec::memory_space>{to_view<Exec>(scenario.prior), 0});
    }
  }();
  for (int step = 0; step < Scenario::steps; ++step) {
    if (scenario.pools[step] == 0) continue;
    const double evidence =
        screening::observe(exec, belief, Scenario::assay, scenario.pools[step],
                           outcomes_of(scenario.results[step], plain.attributes));
    REQUIRE(std::abs(evidence - scenario.evidence[step]) <=
            tie_width<typename Belief::scalar_type>);
  }
  return belief;
}

template <lattice::LatticeBatch Beliefs, class Exec>
Beliefs play(const Exec& exec, const std::vector<Scenario>& scenarios) {
  using Space = typename Exec::memory_space;
  const PlainLattice& first = scenarios.front().plain;
  std::vector<RiskTable> risks;
  std::vector<double> priors;
  for (const Scenario& each : scenarios) {
    risks.push_back(each.risks);
    priors.insert(priors.end(), each.prior.begin(), each.prior.end());
  }
  Beliefs beliefs = [&] {
    if constexpr (Beliefs::factored) {
      return Beliefs(exec, risks);
    } else {
      return Beliefs(exec, {first.subjects, first.attributes, std::ssize(scenarios)},
                     TabulatedPrior<Space>{to_view<Exec>(priors), first.states()});
    }
  }();

  const Kokkos::View<lattice::Status*, Space> statuses("statuses", scenarios.size());
  for (int step = 0; step < Scenario::steps; ++step) {
    std::vector<Mask> pools;
    std::vector<screening::Outcome> outcomes;
    for (const Scenario& each : scenarios) {
      pools.push_back(each.pools[step]);
      const auto own = outcomes_of(each.results[step], first.attributes);
      outcomes.insert(outcomes.end(), own.begin(), own.end());
    }
    const auto flat = to_view<Exec>(outcomes);
    const Kokkos::View<screening::Outcome**, Kokkos::LayoutRight, Space> by_lattice(
        flat.data(), scenarios.size(), first.attributes);
    const auto tested = to_view<Exec>(pools);
    screening::observe(exec, beliefs, Scenario::assay, tested, by_lattice, statuses);
    REQUIRE(to_vector(statuses) == std::vector(scenarios.size(), lattice::Status::ok));
  }
  return beliefs;
}

}  // namespace lakkos::test
