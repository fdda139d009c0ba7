#pragma once

#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/detail/grid.hpp>
#include <lakkos/lattice/detail/reduce.hpp>
#include <lakkos/lattice/detail/tables.hpp>
#include <lakkos/lattice/detail/update.hpp>
#include <lakkos/lattice/types.hpp>

#include <Kokkos_Core.hpp>
#include <limits>

// The likelihoods that `Update` applies. `rows` gives one block's factors, by row and then column.
namespace lakkos::lattice::detail {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

KOKKOS_FORCEINLINE_FUNCTION bool is_weight(double value) {
  return value >= 0 && value <= largest<double>;
}

/// Any function `weight(lattice, table, state)`. Nothing is known of it, so it is always rehearsed.
template <class Weight>
struct StateLikelihood {
  static constexpr bool calls_user = true;
  static constexpr int scratch_doubles = 0;

  Weight weight;

  struct Row {
    const Weight& weight;
    Index lattice;
    int table;
    Index first;

    KOKKOS_FORCEINLINE_FUNCTION Factors operator()(int column) const {
      const double value = weight(lattice, table, static_cast<State>(first + column));
      return {is_weight(value) ? value : not_a_number, 1.0};  // a NaN spoils the total
    }
  };

  struct Rows {
    Row top;
    int column_bits;

    KOKKOS_FORCEINLINE_FUNCTION Row operator()(int row) const {
      return {top.weight, top.lattice, top.table, top.first + (row << column_bits)};
    }
  };

  [[nodiscard]] KOKKOS_FUNCTION bool skips(Index /*lattice*/) const { return false; }
  [[nodiscard]] KOKKOS_FUNCTION Range range(Index /*lattice*/, int /*table*/) const {
    return {true, 0.0, 1.0};
  }

  template <class Team>
  KOKKOS_FUNCTION Rows rows(const Team& /*team*/, double* /*scratch*/, const Blocks& blocks,
                            Index lattice, int table, Index first) const {
    return {{weight, lattice, table, first}, blocks.column_bits};
  }
};

/// A product over attributes of `source(lattice, attribute, positives in the pool)`.
///
/// Counting positives for each state would cost more than streaming it. But only one attribute has
/// bits in both the row and the column, so a few rows of factors serve the whole block.
template <class Source>
struct PoolLikelihood {
  static constexpr bool calls_user = false;
  static constexpr int max_terms = 64 + max_attributes;
  static constexpr int scratch_doubles = (Blocks::max_row_bits + 1) * max_columns + max_terms;

  Shape shape;
  PerLattice<Mask> pools;
  Source source;

  struct Row {
    const double* columns;
    double factor;

    KOKKOS_FORCEINLINE_FUNCTION Factors operator()(int column) const {
      return {columns[column], factor};
    }
  };

  struct Rows {
    Shape shape;
    Mask pool;
    State first;
    int column_bits;
    int straddling;  // the attribute that holds the last column bit
    const double* terms;
    const double* columns;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int count(State state, int k) const {
      return count_bits(shape.positives(state, k) & pool);
    }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double term(int k, int positives) const {
      return terms[k * (shape.subjects + 1) + positives];
    }

    KOKKOS_FORCEINLINE_FUNCTION Row operator()(int row) const {
      const State offset = static_cast<State>(row) << column_bits;
      double factor = 1;
      for (int k = straddling + 1; k < shape.attributes_per_table(); ++k) {
        factor = times(factor, term(k, count(first + offset, k)));
      }
      return {columns + (count(offset, straddling) << column_bits), factor};
    }
  };

  [[nodiscard]] KOKKOS_FUNCTION bool skips(Index lattice) const { return pools(lattice) == 0; }

  [[nodiscard]] KOKKOS_FUNCTION Range range(Index lattice, int table) const {
    Range all{(pools(lattice) & ~shape.everyone()) == 0, 1.0, 1.0};
    for (int k = 0; all.valid && k < shape.attributes_per_table(); ++k) {
      const Range one = range_of_attribute(lattice, table + k);
      all = {one.valid, all.least * one.least, all.peak * one.peak};
    }
    return all;
  }

  template <class Team>
  KOKKOS_FUNCTION Rows rows(const Team& team, double* scratch, const Blocks& blocks, Index lattice,
                            int table, Index first) const {
    double* columns = scratch;
    double* terms = scratch + scratch_doubles - max_terms;
    const Mask pool = pools(lattice);
    for (int k = 0; k < shape.attributes_per_table(); ++k) {
      const double peak = range_of_attribute(lattice, table + k).peak;
      team.for_each(count_bits(pool) + 1, [&](int positives) {
        const double value = source(lattice, table + k, positives);
        terms[k * (shape.subjects + 1) + positives] = value > 0 ? greater(value / peak, faint) : 0;
      });
    }

    const int column_bits = blocks.column_bits;
    const int straddling = (column_bits - 1) / shape.subjects;
    const Rows rows{shape, pool,   static_cast<State>(first), column_bits, straddling,
                    terms, columns};
    const int above = rows.count(first, straddling);
    const int kinds = rows.count(low_bits(blocks.row_bits) << column_bits, straddling) + 1;
    team.for_each(kinds, column_bits, [=](int kind) {
      return [=](int c) {
        double factor = rows.term(straddling, above + kind + rows.count(c, straddling));
        for (int k = 0; k < straddling; ++k) factor = times(factor, rows.term(k, rows.count(c, k)));
        columns[(kind << column_bits) + c] = factor;
      };
    });
    return rows;
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION Range range_of_attribute(Index lattice, int attribute) const {
    Range range{true, largest<double>, 0.0};
    for (int positives = count_bits(pools(lattice)); positives >= 0; --positives) {
      const double value = source(lattice, attribute, positives);
      range = {range.valid && is_weight(value), lesser(range.least, value),
               greater(range.peak, value)};
    }
    range.least = range.peak > 0 ? range.least / range.peak : 0.0;
    return range;
  }
};

}  // namespace lakkos::lattice::detail
