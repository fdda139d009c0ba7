#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>
#include <cstdint>

namespace lakkos::lattice::detail {

using Index = std::int64_t;

KOKKOS_FORCEINLINE_FUNCTION constexpr Index two_to(int bits) { return Index{1} << bits; }

KOKKOS_FORCEINLINE_FUNCTION constexpr std::uint64_t low_bits(int count) {
  return (std::uint64_t{1} << count) - 1;
}

KOKKOS_FORCEINLINE_FUNCTION int count_bits(std::uint64_t bits) {
  return Kokkos::Experimental::popcount_builtin(bits);
}

/// Opens a gap of `count` zero bits at `position`.
template <class Integer>
KOKKOS_FORCEINLINE_FUNCTION constexpr Integer open_gap(Integer bits, int position, int count) {
  const Integer low = bits & ((Integer{1} << position) - 1);
  return ((bits - low) << count) | low;
}

/// Removes the bit at `position`, and moves the higher ones down.
KOKKOS_FORCEINLINE_FUNCTION constexpr std::uint64_t drop_bit(std::uint64_t bits, int position) {
  return (bits >> (position + 1) << position) | (bits & low_bits(position));
}

/// The greatest b with 2^b ≤ `count`, or 0.
constexpr int bits_within(std::size_t count) {
  int bits = 0;
  while (count >> bits > 1) ++bits;
  return bits;
}

// By value: device code cannot bind the references of Kokkos::min to namespace-scope constants.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

}  // namespace lakkos::lattice::detail
