#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <vector>

namespace lakkos::privacy::detail {

/// An envelope of the curve `peak * exp(-rate * x^2)` over the integers, for rejection sampling.
///
/// The integers are cut into buckets of 2^shift. Each bucket within four deviations has a rectangle
/// that lies under the curve, and so needs no test. On top of those lie thin caps, each over a zone
/// of 128 buckets, which reach above the curve and out past 16 deviations. An alias table picks a
/// rectangle or a cap in proportion to its area.
struct GaussianTable {
  static constexpr int column_bits = 12;
  static constexpr int threshold_bits = 32 - column_bits;
  static constexpr int shapes = 1 << column_bits;
  static constexpr int caps = 128;  // the first shapes
  static constexpr int zone_bits = 7;
  static constexpr int reach = (shapes - caps) / 2;  // of the rectangles, in buckets from 0
  static constexpr int first_bucket = -(caps << zone_bits) / 2;
  static constexpr int centre = caps + reach;  // the shape of bucket 0

  std::uint32_t columns[shapes];  // the alias, and then the threshold
  std::uint32_t areas[shapes];    // in buckets times the curve's unit of height
  double peak;
  double rate;
  int shift;
};

/// Sets the areas for the table's peak, and returns their sum. The margin is far above the errors
/// of `exp`, so no rectangle pokes through the curve and no cap falls short of it.
inline double measure_shapes(GaussianTable& table) {
  using Table = GaussianTable;
  constexpr double margin = 0x1p-40;
  const double width = std::ldexp(1.0, table.shift);
  const auto curve = [&](double x) { return table.peak * std::exp(-table.rate * x * x); };

  double total = 0;
  for (int cap = 0; cap < Table::caps; ++cap) {
    double height = 0;
    for (int i = 0; i < 1 << Table::zone_bits; ++i) {
      const int bucket = Table::first_bucket + (cap << Table::zone_bits) + i;
      const double left = curve(bucket * width);
      const double right = curve((bucket + 1) * width - 1);
      double rectangle = 0;
      if (bucket >= -Table::reach && bucket < Table::reach) {
        rectangle = std::floor(std::min(left, right) * (1 - margin));
        table.areas[Table::centre + bucket] = static_cast<std::uint32_t>(rectangle);
      }
      total += rectangle;
      height = std::max(height, std::max(left, right) * (1 + margin) - rectangle);
    }
    table.areas[cap] = static_cast<std::uint32_t>(std::ldexp(height, Table::zone_bits)) + 1;
    total += table.areas[cap];
  }
  return total;
}

/// Walker's alias method, in integers. The areas must sum to `shapes` columns of 2^(20 - unused).
inline void stack_columns(GaussianTable& table, int unused_bits) {
  constexpr int bits = GaussianTable::threshold_bits;
  const std::uint32_t full = 1U << (bits - unused_bits);
  std::vector<std::uint32_t> left(std::begin(table.areas), std::end(table.areas));
  std::vector<std::uint32_t> low;
  std::vector<std::uint32_t> high;
  for (std::uint32_t shape = 0; shape < left.size(); ++shape) {
    table.columns[shape] = shape << bits;
    (left[shape] < full ? low : high).push_back(shape);
  }
  while (!low.empty()) {
    const std::uint32_t column = low.back();
    const std::uint32_t alias = high.back();
    low.pop_back();
    table.columns[column] = alias << bits | left[column] << unused_bits;
    left[alias] -= full - left[column];
    if (left[alias] < full) {
      high.pop_back();
      low.push_back(alias);
    }
  }
}

/// The table for words of `word_bits`. A word of 32 must also hold the offset in its bucket, which
/// leaves fewer bits to pick the shape. The scale is rounded up, by less than 2^-50 of itself.
inline void build(GaussianTable& table, double scale, int word_bits) {
  table.rate = 0.5 / (scale * scale) * (1 - 0x1p-51);
  table.shift = 0;
  while (std::ldexp(GaussianTable::reach, table.shift) < 4 * scale) ++table.shift;

  // Rejection needs no normalising constant: any peak whose envelope fits will do.
  const int unused_bits = word_bits == 32 ? table.shift : 0;
  const double room = std::ldexp(1.0, 32 - unused_bits);
  table.peak = std::ldexp(room, table.shift) / std::max(2.5 * scale, 1.0);
  double total = measure_shapes(table);
  while (total > room) {
    table.peak *= room / total - 0x1p-14;
    total = measure_shapes(table);
  }
  table.areas[GaussianTable::caps / 2] += static_cast<std::uint32_t>(room - total);
  stack_columns(table, unused_bits);
}

}  // namespace lakkos::privacy::detail
