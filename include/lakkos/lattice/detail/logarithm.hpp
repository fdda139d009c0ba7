#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>
#include <cstdint>

namespace lakkos::lattice::detail {

/// log2 of a positive, normal number, to a few units in the last place. Unlike the C library's it
/// has no branch or call, so loops over it vectorise, and it is the same code on every backend.
KOKKOS_FORCEINLINE_FUNCTION double plain_log2(double x) {
  // x = 2^exponent · m, with m from √½ to √2.
  constexpr std::uint64_t one = 0x3FF0'0000'0000'0000;
  constexpr std::uint64_t root_half = 0x3FE6'A09E'667F'3BCD;
  constexpr std::uint64_t two_to_52 = 0x4330'0000'0000'0000;
  const auto bits = Kokkos::bit_cast<std::uint64_t>(x);
  const std::uint64_t biased = (bits + (one - root_half)) >> 52;
  const double exponent = Kokkos::bit_cast<double>(biased | two_to_52) - (0x1p52 + 1023);
  const auto m = Kokkos::bit_cast<double>(bits - (biased << 52) + one);

  // ln m = 2 atanh s, and |s| < 0.172 makes ten terms of its series enough.
  const double s = (m - 1) / (m + 1);
  const double z = s * s;
  const double z2 = z * z;
  const double even = 1 + z2 * (1. / 5 + z2 * (1. / 9 + z2 * (1. / 13 + z2 * (1. / 17))));
  const double odd = 1. / 3 + z2 * (1. / 7 + z2 * (1. / 11 + z2 * (1. / 15 + z2 * (1. / 19))));
  constexpr double two_over_ln2 = 2.8853900817779268147;
  return exponent + two_over_ln2 * s * (even + z * odd);
}

/// −p·log2 p, and 0 at 0. Rounding can leave `p` just below that, which does no harm.
KOKKOS_FORCEINLINE_FUNCTION double entropy_term(double p) {
  return -p * plain_log2(Kokkos::fabs(p) + 0x1p-1000);
}

/// The entropy, in bits, of an event with probability `p`.
KOKKOS_FORCEINLINE_FUNCTION double binary_entropy(double p) {
  return entropy_term(p) + entropy_term(1 - p);
}

}  // namespace lakkos::lattice::detail
