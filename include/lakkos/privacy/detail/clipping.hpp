#pragma once

#include <lakkos/privacy/detail/portable.hpp>

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace lakkos::privacy::detail {

/// By its bits, which -ffast-math does not assume away.
LAKKOS_DETAIL_PORTABLE inline bool is_finite(double value) {
  std::uint64_t bits = 0;
  ::memcpy(&bits, &value, sizeof bits);
  return (bits >> 52 & 0x7ff) != 0x7ff;
}

/// A kernel that sums the squares of floats or doubles.
template <class T>
struct Squares {
  const T* values;

  template <class Range>
  LAKKOS_DETAIL_PORTABLE double operator()(Range range) const {
    // A compiler may not reorder one floating-point sum, but it can vectorise many.
    constexpr std::size_t lanes = std::is_same_v<Range, Tile> ? 32 : 1;
    double sums[lanes] = {};
    std::size_t i = range.first;
    for (; i + lanes <= range.last; i += lanes * range.stride) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const double value = values[i + lane];
        sums[lane] += value * value;
      }
    }
    double total = 0;
    for (; i < range.last; ++i) total += double{values[i]} * values[i];
    for (const double sum : sums) total += sum;
    return total;
  }
};

/// How a unit is put on the grid: scaled to within the clip, and truncated towards zero.
///
/// Floating point only chooses the factor. Privacy rests on `holds`, which is in integers.
struct Clipping {
  double clip;
  std::int64_t sensitivity;

  /// The factor for a unit whose squares have this sum, or 0 if the unit counts as zero. Its margin
  /// covers the rounding of the sum, of itself and of each product.
  template <class T>
  [[nodiscard]] LAKKOS_DETAIL_PORTABLE T factor(double squares) const {
    if (!is_finite(squares)) return 0;
    const double norm = ::sqrt(squares);
    const double exact = static_cast<double>(sensitivity) / (norm > clip ? norm : clip);
    if (std::is_same_v<T, float> && exact < FLT_MIN) return static_cast<T>(exact - FLT_TRUE_MIN);
    return static_cast<T>(exact * (1 - 0x1p-22));
  }

  /// The sensitivity is at most 2^30, so this fits.
  template <class T>
  LAKKOS_DETAIL_PORTABLE static std::int32_t on_grid(T value, T factor) {
    return static_cast<std::int32_t>(value * factor);
  }

  LAKKOS_DETAIL_PORTABLE static std::uint64_t square(std::int32_t steps) {
    return static_cast<std::uint64_t>(std::int64_t{steps} * steps);
  }

  [[nodiscard]] LAKKOS_DETAIL_PORTABLE bool holds(std::uint64_t grid_squares) const {
    return grid_squares <= static_cast<std::uint64_t>(sensitivity * sensitivity);
  }
};

}  // namespace lakkos::privacy::detail
