#pragma once

#include <lakkos/privacy/detail/portable.hpp>

#include <cstdint>

namespace lakkos::privacy::detail {

/// A number in [0, 2^64) with 224 bits after the point. Every operation rounds down. It is slow
/// and plain, as it settles only the comparisons that doubles cannot, and must run on a GPU.
struct Fixed {
  static constexpr int limbs = 9;
  static constexpr int fraction_limbs = 7;

  std::uint32_t limb[limbs] = {};  // least first

  LAKKOS_DETAIL_PORTABLE static Fixed of(double value) {
    Fixed result;
    value *= 0x1p-32;
    for (int i = limbs - 1; i >= 0; --i) {
      result.limb[i] = static_cast<std::uint32_t>(value);
      value = (value - result.limb[i]) * 0x1p32;
    }
    return result;
  }

  LAKKOS_DETAIL_PORTABLE friend bool operator<(const Fixed& a, const Fixed& b) {
    int i = limbs - 1;
    while (i > 0 && a.limb[i] == b.limb[i]) --i;
    return a.limb[i] < b.limb[i];
  }

  LAKKOS_DETAIL_PORTABLE friend Fixed operator+(Fixed a, const Fixed& b) {
    std::uint64_t carry = 0;
    for (int i = 0; i < limbs; ++i) {
      carry = (carry >> 32) + a.limb[i] + b.limb[i];
      a.limb[i] = static_cast<std::uint32_t>(carry);
    }
    return a;
  }

  LAKKOS_DETAIL_PORTABLE friend Fixed operator-(Fixed a, const Fixed& b) {
    std::uint64_t difference = 0;
    for (int i = 0; i < limbs; ++i) {
      difference = std::uint64_t{a.limb[i]} - b.limb[i] - (difference >> 63);
      a.limb[i] = static_cast<std::uint32_t>(difference);
    }
    return a;
  }

  LAKKOS_DETAIL_PORTABLE friend Fixed operator*(const Fixed& a, const Fixed& b) {
    std::uint32_t wide[2 * limbs] = {};
    for (int i = 0; i < limbs; ++i) {
      std::uint64_t carry = 0;
      for (int j = 0; j < limbs; ++j) {
        carry = (carry >> 32) + std::uint64_t{a.limb[i]} * b.limb[j] + wide[i + j];
        wide[i + j] = static_cast<std::uint32_t>(carry);
      }
      wide[i + limbs] = static_cast<std::uint32_t>(carry >> 32);
    }
    Fixed product;
    for (int i = 0; i < limbs; ++i) product.limb[i] = wide[i + fraction_limbs];
    return product;
  }

  LAKKOS_DETAIL_PORTABLE friend Fixed operator/(Fixed a, std::uint32_t divisor) {
    std::uint64_t rest = 0;
    for (int i = limbs - 1; i >= 0; --i) {
      rest = rest << 32 | a.limb[i];
      a.limb[i] = static_cast<std::uint32_t>(rest / divisor);
      rest %= divisor;
    }
    return a;
  }
};

/// e^-u for u up to 128, to within 2^-210.
LAKKOS_DETAIL_PORTABLE inline Fixed exp_of_minus(const Fixed& u) {
  constexpr int squarings = 8;
  const Fixed one = Fixed::of(1);
  const Fixed small = u / (1U << squarings);
  Fixed power = one;
  for (std::uint32_t term = 48; term > 0; --term) power = one - small * power / term;
  for (int i = 0; i < squarings; ++i) power = power * power;
  return power;
}

}  // namespace lakkos::privacy::detail
