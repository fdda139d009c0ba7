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

/// A kernel that sums the squares of floats or doubles, to within 2^-19 of the sum.
template <class T>
struct Squares {
  const T* values;

  template <class Range>
  LAKKOS_DETAIL_PORTABLE double operator()(Range range) const {
    if constexpr (std::is_same_v<Range, Tile>) {
      const double total = in_lanes(range);
      if (std::is_same_v<T, double> || is_finite(total)) return total;
    }
    return one_by_one(range);
  }

  template <class Range>
  [[nodiscard]] LAKKOS_DETAIL_PORTABLE double one_by_one(Range range) const {
    double total = 0;
    for (std::size_t i = range.first; i < range.last; i += range.stride) {
      total += double{values[i]} * values[i];
    }
    return total;
  }

  /// A compiler may not reorder one floating-point sum, but it can vectorise many. Floats are
  /// added a few at a time, and may overflow.
  [[nodiscard]] LAKKOS_DETAIL_PORTABLE double in_lanes(Tile tile) const {
    constexpr std::size_t lanes = 128 / sizeof(T);
    constexpr std::size_t depth = 16;
    if (tile.last - tile.first < lanes) return one_by_one(tile);
    double totals[lanes] = {};
    while (tile.first + lanes <= tile.last) {
      T sums[lanes] = {};
      for (std::size_t row = 0; row < depth && tile.first + lanes <= tile.last; ++row) {
        const T* const next = values + tile.first;
        for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += next[lane] * next[lane];
        tile.first += lanes;
      }
      for (std::size_t lane = 0; lane < lanes; ++lane) totals[lane] += sums[lane];
    }
    for (std::size_t half = lanes / 2; half > 0; half /= 2) {
      for (std::size_t lane = 0; lane < half; ++lane) totals[lane] += totals[lane + half];
    }
    return totals[0] + one_by_one(tile);
  }
};

/// How a unit is put on the grid: scaled to within the clip, and truncated towards zero.
///
/// Floating point chooses the factor, and `holds` checks the result in integers. That catches any
/// error of rounding: its sum wraps only at four times the sensitivity.
struct Clipping {
  double clip;
  std::int64_t sensitivity;

  /// The factor for a unit whose squares have this sum, or 0 if the unit counts as zero. Its margin
  /// covers the rounding of the sum, of itself and of each product.
  template <class T>
  [[nodiscard]] LAKKOS_DETAIL_PORTABLE T factor(double squares) const {
    if (!is_finite(squares)) return 0;
    const double steps = static_cast<double>(sensitivity) * (1 - 0x1p-19);
    const double inside = squares > clip * clip ? steps / ::sqrt(squares) : steps / clip;
    const bool denormal = std::is_same_v<T, float> && inside < FLT_MIN;
    return static_cast<T>(denormal ? inside - FLT_TRUE_MIN : inside);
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
