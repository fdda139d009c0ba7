#pragma once

#include <lakkos/lattice/detail/logarithm.hpp>
#include <lakkos/lattice/detail/tables.hpp>
#include <lakkos/screening/detail/response.hpp>
#include <lakkos/screening/detail/search.hpp>
#include <lakkos/screening/rules.hpp>

#include <Kokkos_Core.hpp>

// Scorers for lattices with a table for each attribute. Channel k arrives holding, for each pool,
// the weight of "nobody in it has attribute k".
namespace lakkos::screening::detail {

template <class Scalar>
struct HalvingScorer {
  static constexpr bool transforms = true;
  static constexpr int spare_channels = 0;

  Tables<Scalar> tables;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Strip<Scalar> strip) const {
    const double total = tables.mass(strip.lattice).total;
    const auto half = static_cast<Scalar>(total / 2);
    const auto scale = static_cast<Scalar>(2 / total);
    Scalar* values = strip.values;
    // In this form there is nothing for one compiler to fuse and another not.
    team.for_each(strip.size, [=](int i) { values[i] = Kokkos::fabs(values[i] - half) * scale; });
  }
};

/// Attributes are independent, so a pattern's probability is a product over the channels.
template <class Scalar>
struct BalancedScorer {
  static constexpr bool transforms = true;
  static constexpr int spare_channels = 2;

  Tables<Scalar> tables;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Strip<Scalar> strip) const {
    const int attributes = tables.shape.attributes;
    const double even = 1.0 / (1 << attributes);
    Scalar* cell = strip.channel(attributes);
    Scalar* distance = strip.channel(attributes + 1);
    for (int k = 0; k < attributes; ++k) {
      const auto scale = static_cast<Scalar>(1 / tables.mass(strip.lattice, k).total);
      team.for_each(strip.size, [=, negative = strip.channel(k)](int i) { negative[i] *= scale; });
    }
    team.for_each(strip.size, [=](int i) { distance[i] = 0; });

    // Each pattern of the other attributes is split in two by attribute 0.
    Scalar* first = strip.values;
    for (int pattern = 0; pattern < 1 << attributes; pattern += 2) {
      team.for_each(strip.size, [=](int i) { cell[i] = 1; });
      for (int k = 1; k < attributes; ++k) {
        const auto positive = static_cast<Scalar>(pattern >> k & 1);
        team.for_each(strip.size, [=, negative = strip.channel(k)](int i) {
          cell[i] *= Kokkos::fabs(positive - negative[i]);
        });
      }
      team.for_each(strip.size, [=](int i) {
        const double whole = cell[i];  // floats multiply exactly in double, fused or not
        const double negative = whole * first[i];
        distance[i] += static_cast<Scalar>(Kokkos::fabs(negative - even) +
                                           Kokkos::fabs(whole - negative - even));
      });
    }
    team.for_each(strip.size, [=](int i) { first[i] = distance[i]; });
  }
};

/// For an assay that depends only on whether a pool holds a positive. The information is the
/// entropy of the outcome less that of the assay's errors, and adds up over attributes.
template <class Scalar>
struct InformationScorer {
  static constexpr bool transforms = true;
  static constexpr int spare_channels = 0;

  Tables<Scalar> tables;
  Response response;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Strip<Scalar> strip) const {
    Scalar* costs = strip.values;
    for (int k = 0; k < tables.shape.attributes; ++k) {
      const double scale = 1 / tables.mass(strip.lattice, k).total;
      const double positive = response.positive(k, 1, 1);
      const double positive_slope = (response.positive(k, 1, 0) - positive) * scale;
      const double noise = response.noise(k, 1, 1);
      const double noise_slope = (response.noise(k, 1, 0) - noise) * scale;
      const double earlier = k == 0 ? 0 : 1;
      team.for_each(strip.size, [=, negative = strip.channel(k)](int i) {
        const double cost = noise + noise_slope * negative[i] -
                            binary_entropy(positive + positive_slope * negative[i]);
        costs[i] = static_cast<Scalar>(earlier * costs[i] + cost);
      });
    }
  }
};

/// A user's cost as a `Scalar`. Beyond that type's range, a pool is never chosen.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar bounded_cost(double cost) {
  return Kokkos::fabs(cost) < largest<Scalar> ? static_cast<Scalar>(cost) : largest<Scalar>;
}

template <class Scalar, PoolCost Rule>
struct UserScorer {
  static constexpr bool transforms = true;
  static constexpr int spare_channels = 0;

  Tables<Scalar> tables;
  Request request;
  Rule rule;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Strip<Scalar> strip) const {
    const Allowed allowed = request.allowed(strip.lattice);
    team.cautious().for_each(strip.size, [&](int i) {
      const Mask pool = strip.first + i;
      if (pool == 0 || !allowed(pool)) return;
      Candidate candidate{pool, count_bits(pool), tables.shape.attributes};
      for (int k = 0; k < candidate.attributes; ++k) {
        candidate.all_negative[k] =
            as_probability(strip.channel(k)[i] / tables.mass(strip.lattice, k).total);
      }
      strip.values[i] = bounded_cost<Scalar>(rule(candidate));
    });
  }
};

/// For costs that an earlier job has written out in full.
struct Precomputed {
  static constexpr bool transforms = false;
  static constexpr int spare_channels = 0;

  template <class Team, class Scalar>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, Strip<Scalar> /*strip*/) const {}
};

}  // namespace lakkos::screening::detail
