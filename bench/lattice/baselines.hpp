#pragma once

#include <lakkos/screening.hpp>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <type_traits>

// What lakkos is measured against. None of this uses its kernels.
namespace lakkos::bench {

using Exec = Kokkos::DefaultExecutionSpace;
using Index = std::int64_t;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>;
using Weights = Kokkos::View<const double*>;

/// How many of `count` items one index of a launch takes: on a CPU a run, so that loops vectorise.
inline Index run_length(Index count) {
  constexpr bool on_host = std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>;
  return on_host ? std::min<Index>(count & -count, 4096) : 1;
}

/// The physical limit: scales every value in place.
inline void streaming_pass(const Exec& exec, double* values, Index count, double factor) {
  const Index run = run_length(count);
  Kokkos::parallel_for(
      "lakkos::bench::pass", Range(exec, 0, count / run), KOKKOS_LAMBDA(Index i) {
        const double by = factor;  // a local, which the stores cannot alias
        double* first = values + i * run;
        for (Index j = 0; j < run; ++j) first[j] *= by;
      });
}

/// A pass over a lattice's own weights, which leaves them as they were.
template <class Belief>
void streaming_pass(const Exec& exec, const Belief& belief) {
  static const volatile double one = 1;  // or the compiler would drop the loop
  const Weights weights = belief.weights();
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  streaming_pass(exec, const_cast<double*>(weights.data()), static_cast<Index>(weights.size()),
                 one);
}

/// The halving pool, given the weight of each set of subjects being all negative at that set's
/// complement. It keeps the lowest of exact ties, in one pass.
inline lattice::Mask nearest_half(const Exec& exec, const Weights& negative) {
  const auto everyone = static_cast<Index>(negative.size()) - 1;
  Kokkos::MinFirstLoc<double, Index>::value_type best;
  Kokkos::parallel_reduce(
      "lakkos::bench::nearest_half", Range(exec, 1, everyone + 1),
      KOKKOS_LAMBDA(Index pool, Kokkos::MinFirstLoc<double, Index>::value_type & least) {
        const double distance = Kokkos::fabs(negative(everyone ^ pool) - negative(everyone) / 2);
        if (distance < least.val) least = {distance, pool};
      },
      Kokkos::MinFirstLoc<double, Index>(best));
  return best.loc;
}

/// Halving by a subset zeta transform of one `parallel_for` for each bit.
inline lattice::Mask plain_halving(const Exec& exec, const Weights& weights,
                                   const Kokkos::View<double*>& scratch) {
  const auto states = static_cast<Index>(weights.size());
  Kokkos::deep_copy(exec, scratch, weights);
  double* sums = scratch.data();
  const Index run = run_length(states / 2);
  for (Index bit = 1; bit < states; bit *= 2) {
    Kokkos::parallel_for(
        "lakkos::bench::plain_bit", Range(exec, 0, states / 2 / run), KOKKOS_LAMBDA(Index i) {
          const Index length = bit < run ? bit : run;
          for (Index pair = i * run; pair < (i + 1) * run; pair += length) {
            const double* __restrict clear = sums + pair + (pair & -bit);
            double* __restrict set = sums + pair + (pair & -bit) + bit;
            for (Index j = 0; j < length; ++j) set[j] += clear[j];
          }
        });
  }
  return nearest_half(exec, scratch);
}

/// Halving by a scan of every pool and state. Independent lanes let the inner loop vectorise.
inline lattice::Mask scan_halving(const Exec& exec, const Weights& weights,
                                  const Kokkos::View<double*>& scratch) {
  const auto states = static_cast<Index>(weights.size());
  const double* weight = weights.data();
  Kokkos::parallel_for(
      "lakkos::bench::scan", Range(exec, 0, states), KOKKOS_LAMBDA(Index pool) {
        constexpr Index lanes = 32;
        Kokkos::Array<double, lanes> sums{};
        for (Index first = 0; first < states; first += lanes) {
          for (Index lane = 0; lane < lanes; ++lane) {
            const double value = weight[first + lane];
            sums[lane] += ((first + lane) & pool) == 0 ? value : 0.0;
          }
        }
        double sum = 0;
        for (Index lane = 0; lane < lanes; ++lane) sum += sums[lane];
        scratch((states - 1) ^ pool) = sum;
      });
  return nearest_half(exec, scratch);
}

/// The probability that one subject is positive, by definition.
inline double plain_marginal(const Exec& exec, const Weights& weights, int subject) {
  double total = 0;
  double positive = 0;
  Kokkos::parallel_reduce(
      "lakkos::bench::marginal", Range(exec, 0, static_cast<Index>(weights.size())),
      KOKKOS_LAMBDA(Index state, double& all, double& with) {
        all += weights(state);
        if ((state >> subject & 1) != 0) with += weights(state);
      },
      total, positive);
  return positive / total;
}

}  // namespace lakkos::bench
