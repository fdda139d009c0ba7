#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/lattice/detail/grid.hpp>
#include <lakkos/lattice/detail/job.hpp>
#include <lakkos/lattice/detail/reduce.hpp>
#include <lakkos/lattice/detail/storage.hpp>
#include <lakkos/lattice/detail/tables.hpp>

#include <Kokkos_Core.hpp>
#include <cstddef>

namespace lakkos::lattice::detail {

/// All marginals in one pass. Each block gives its total and the weight on each of its own bits.
/// The higher bits are the same throughout a block, so they need only those totals.
template <class Scalar, class Out>
struct Marginals {
  static constexpr int group_bits = 3;  // rows are read eight at a time

  Tables<Scalar> tables;
  Blocks blocks;
  double* partials;
  Grid<Out> out;

  [[nodiscard]] KOKKOS_FUNCTION Index partials_per_table() const {
    return (blocks.bits() + 1) * blocks.count;
  }

  [[nodiscard]] KOKKOS_FUNCTION int phases() const { return 2; }
  [[nodiscard]] KOKKOS_FUNCTION Index tasks(int phase) const {
    return tables.shape.tables() * (phase == 0 ? blocks.count : 1);
  }
  [[nodiscard]] std::size_t scratch_bytes() const {
    return (Blocks::max_row_bits + 2) * sum_scratch_bytes;
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Task task) const {
    if (task.phase == 0) {
      sum_block(team, task.lattice, task.index / blocks.count, task.index % blocks.count);
    } else {
      combine(team, task.lattice, task.index);
    }
  }

 private:
  /// The blocks' sums for one bit, or for `blocks.bits()` their totals.
  [[nodiscard]] KOKKOS_FUNCTION double* partials_of(Index lattice, Index table, int bit) const {
    return partials + (lattice * tables.shape.tables() + table) * partials_per_table() +
           bit * blocks.count;
  }

  template <class Team>
  KOKKOS_FUNCTION void sum_block(const Team& team, Index lattice, Index table, Index block) const {
    const Scalar* weights = tables.table(lattice, table) + (block << blocks.bits());
    // By column: the sum of all rows, of the latest group, and of those that have each row bit.
    auto* all = team.template scratch<double>();
    double* latest = all + max_columns;
    double* with_bit = latest + max_columns;
    const int column_bits = blocks.bits() < group_bits
                                ? blocks.bits()
                                : lesser(blocks.column_bits, blocks.bits() - group_bits);
    const int row_bits = blocks.bits() - column_bits;
    const int n = 1 << column_bits;

    team.for_each((row_bits + 2) * max_columns, [=](int i) { all[i] = 0; });
    if (row_bits == 0) team.for_each(n, [=](int c) { all[c] = weights[c]; });
    for (int group = 0; group < 1 << row_bits >> group_bits; ++group) {
      const Scalar* rows = weights + (group << group_bits) * n;
      team.for_each(n, [=](int c) {
        const auto w = [=](int r) -> double { return rows[r * n + c]; };
        const double w23 = w(2) + w(3);
        const double w67 = w(6) + w(7);
        const double upper = (w(4) + w(5)) + w67;
        with_bit[c] += (w(1) + w(3)) + (w(5) + w(7));
        with_bit[max_columns + c] += w23 + w67;
        with_bit[2 * max_columns + c] += upper;
        latest[c] = ((w(0) + w(1)) + w23) + upper;
        all[c] += latest[c];
      });
      for (int bit = group_bits; bit < row_bits; ++bit) {
        if ((group >> (bit - group_bits) & 1) == 0) continue;
        team.for_each(n, [=](int c) { with_bit[bit * max_columns + c] += latest[c]; });
      }
    }

    // Folding leaves the upper half of each step in place, and that is the half with the bit set.
    const double total = fold(team, all, column_bits);
    for (int bit = 0; bit <= blocks.bits(); ++bit) {
      double weight = total;
      if (bit < column_bits) {
        weight = fold(team, all + (1 << bit), bit);
      } else if (bit < blocks.bits()) {
        weight = fold(team, with_bit + (bit - column_bits) * max_columns, column_bits);
      }
      team.once([&] { partials_of(lattice, table, bit)[block] = weight; });
    }
  }

  template <class Team>
  KOKKOS_FUNCTION void combine(const Team& team, Index lattice, Index table) const {
    const double* totals = partials_of(lattice, table, blocks.bits());
    const double total = sum(team, blocks.count, [=](Index b) { return totals[b]; });
    const int subjects = tables.shape.subjects;
    for (int bit = 0; bit < tables.shape.bits(); ++bit) {
      const double* sums = partials_of(lattice, table, lesser(bit, blocks.bits()));
      const Index needed = bit < blocks.bits() ? 0 : two_to(bit - blocks.bits());
      const double weight =
          sum(team, blocks.count, [=](Index b) { return (b & needed) == needed ? sums[b] : 0.0; });
      team.once([&] {
        out(lattice, bit % subjects, table + bit / subjects) =
            static_cast<Out>(as_probability(weight / total));
      });
    }
  }
};

/// The job that writes `out(lattice, subject, attribute)`.
template <ExecutionSpace Exec, class Scalar, class Space, class Out>
Marginals<Scalar, Out> marginals_job(const Exec& exec, const Storage<Scalar, Space>& storage,
                                     Grid<Out> out) {
  Marginals<Scalar, Out> job{storage.tables(), Blocks(storage.shape.bits()), nullptr, out};
  job.partials =
      storage.workspace.partials.reserve(exec, storage.masses.size() * job.partials_per_table());
  return job;
}

}  // namespace lakkos::lattice::detail
