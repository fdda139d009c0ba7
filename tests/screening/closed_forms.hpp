#pragma once

#include <lakkos/screening/rules.hpp>

#include <bit>
#include <cstddef>
#include <vector>

#include "plain_rules.hpp"

namespace lakkos::test {

/// The rules' costs for independent `risks[subject][attribute]`. They need no sum over states, so
/// they reach lattices that are too large for the plain scan.
class ClosedForms {
 public:
  explicit ClosedForms(const std::vector<std::vector<double>>& risks)
      : risks_(risks), all_negative_(risks[0].size(), {1.0}) {
    for (std::size_t k = 0; k < all_negative_.size(); ++k) {
      auto& table = all_negative_[k];
      for (const auto& subject : risks) {
        const std::size_t size = table.size();
        for (Mask pool = 0; pool < size; ++pool) table.push_back(table[pool] * (1 - subject[k]));
      }
    }
  }

  [[nodiscard]] double cost(screening::Halving /*rule*/, Mask pool) const {
    return 2 * std::abs(all_negative_[0][pool] - 0.5);
  }

  [[nodiscard]] double cost(screening::Balanced /*rule*/, Mask pool) const {
    std::vector<double> cells(std::size_t{1} << all_negative_.size(), 1.0);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      for (std::size_t k = 0; k < all_negative_.size(); ++k) {
        cells[cell] *= (cell >> k & 1) != 0 ? 1 - all_negative_[k][pool] : all_negative_[k][pool];
      }
    }
    return distance_from_uniform(cells);
  }

  template <class Model>
  [[nodiscard]] double cost(const screening::Information<Model>& rule, Mask pool) const {
    const int size = std::popcount(pool);
    double information = 0;
    for (int k = 0; k < std::ssize(all_negative_); ++k) {
      const std::vector<double> counts = positives_in(pool, k);
      double positive = 0;
      for (int r = 0; r <= size; ++r) {
        const double p = chance_of_positive(rule.assay, k, size, r);
        positive += counts[r] * p;
        information -= counts[r] * (surprise(p) + surprise(1 - p));
      }
      information += surprise(positive) + surprise(1 - positive);
    }
    return -information;
  }

  /// The cost of a second pool beside the first, by inclusion and exclusion.
  [[nodiscard]] double imbalance(Mask first, Mask second) const {
    const auto& clear = all_negative_[0];
    const double both = clear[first | second];
    return distance_from_uniform(
        {both, clear[first] - both, clear[second] - both, 1 - clear[first] - clear[second] + both});
  }

 private:
  /// The distribution of the number in `pool` who have an attribute.
  [[nodiscard]] std::vector<double> positives_in(Mask pool, int attribute) const {
    std::vector<double> counts(std::popcount(pool) + 1);
    counts[0] = 1;
    for (std::size_t seen = 1; pool != 0; pool &= pool - 1, ++seen) {
      const double risk = risks_[std::countr_zero(pool)][attribute];
      for (std::size_t r = seen; r > 0; --r) counts[r] += risk * (counts[r - 1] - counts[r]);
      counts[0] *= 1 - risk;
    }
    return counts;
  }

  std::vector<std::vector<double>> risks_;
  std::vector<std::vector<double>> all_negative_;  // by attribute and pool
};

}  // namespace lakkos::test
