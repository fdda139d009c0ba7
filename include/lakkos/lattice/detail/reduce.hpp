#pragma once

#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/detail/team.hpp>

#include <Kokkos_Core.hpp>

// Sums run down a fixed number of columns, which are then folded in halves. That order is the same
// for every backend and thread count, so their rounding is too.
namespace lakkos::lattice::detail {

inline constexpr int max_column_bits = 8;
inline constexpr int max_columns = 1 << max_column_bits;

/// How streaming kernels cut a table of 2^`bits` values: into blocks, each of rows and columns.
struct Blocks {
  static constexpr int max_row_bits = 8;

  KOKKOS_FUNCTION explicit Blocks(int bits)
      : column_bits(lesser(bits, max_column_bits)),
        row_bits(lesser(bits - column_bits, max_row_bits)),
        count(two_to(bits - column_bits - row_bits)) {}

  [[nodiscard]] KOKKOS_FUNCTION int bits() const { return column_bits + row_bits; }
  [[nodiscard]] KOKKOS_FUNCTION int size() const { return 1 << bits(); }

  int column_bits;
  int row_bits;
  Index count;
};

/// The sum of 2^`bits` values, which it overwrites.
template <class Team>
KOKKOS_FUNCTION double fold(const Team& team, double* values, int bits) {
  for (int half = 1 << bits >> 1; half > 0; half >>= 1) {
    team.for_each(half, [=](int i) { values[i] += values[i + half]; });
  }
  const double sum = values[0];
  team.barrier();
  return sum;
}

inline constexpr std::size_t sum_scratch_bytes = max_columns * sizeof(double);

/// The sum of `value(i)` over `count` indices, a power of two. Uses the team's scratch.
template <class Team, class Value>
KOKKOS_FUNCTION double sum(const Team& team, Index count, Value value) {
  auto* sums = team.template scratch<double>();
  const int bits = lesser(count_bits(count - 1), max_column_bits);
  team.for_each(1 << bits, [=](int c) { sums[c] = 0; });
  team.down_columns(static_cast<int>(count >> bits), bits, [=](int r) {
    return [=](int c) { sums[c] += value((Index{r} << bits) + c); };
  });
  return fold(team, sums, bits);
}

/// The first i below `count` with `value(i)` ≤ `bound`, or `count`.
template <class Team, class T, class Value>
KOKKOS_FUNCTION int first_within(const Team& team, int count, T bound, Value value) {
  return team.template minimum<int>(count, [=](int i) { return value(i) <= bound ? i : count; });
}

/// Scores this close to the best are ties, and the lowest index among them wins. Without it,
/// rounding would choose between subjects of equal risk.
template <class Scalar>
inline constexpr Scalar tie_tolerance = static_cast<Scalar>(sizeof(Scalar) == 8 ? 1e-12 : 1e-5);

}  // namespace lakkos::lattice::detail
