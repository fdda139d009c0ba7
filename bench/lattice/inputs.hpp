#pragma once

#include <lakkos/screening.hpp>

#include <cstdint>
#include <random>
#include <vector>

#include "lattice/baselines.hpp"

namespace lakkos::bench {

inline constexpr screening::Assay pcr{};

/// Synthetic risks from 1% to 15%, by subject and attribute.
inline std::vector<std::vector<double>> risks(int subjects, int attributes,
                                              std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::vector<std::vector<double>> all(subjects, std::vector<double>(attributes));
  for (auto& subject : all) {
    for (double& risk : subject) risk = 0.01 + 0.14 * static_cast<double>(random() >> 11) * 0x1p-53;
  }
  return all;
}

inline std::vector<double> risks(int subjects) {
  std::vector<double> flat;
  for (const auto& subject : risks(subjects, 1)) flat.push_back(subject.front());
  return flat;
}

/// Every `step`th subject.
inline lattice::Mask spread_pool(int subjects, int step) {
  lattice::Mask pool = 0;
  for (int subject = 0; subject < subjects; subject += step) pool |= lattice::Mask{1} << subject;
  return pool;
}

/// A posterior after two overlapping positive pools, so that its subjects are not independent.
inline lattice::Boolean<double> posterior(const Exec& exec, int subjects) {
  lattice::Boolean<double> belief(exec, risks(subjects));
  for (const int step : {2, 3}) {
    observe(exec, belief, pcr, spread_pool(subjects, step), screening::Outcome::positive);
  }
  return belief;
}

}  // namespace lakkos::bench
