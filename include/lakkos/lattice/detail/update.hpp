#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/detail/grid.hpp>
#include <lakkos/lattice/detail/job.hpp>
#include <lakkos/lattice/detail/reduce.hpp>
#include <lakkos/lattice/detail/storage.hpp>
#include <lakkos/lattice/detail/tables.hpp>
#include <lakkos/lattice/types.hpp>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <type_traits>

namespace lakkos::lattice::detail {

/// What is known of a likelihood over one table before the table is read.
struct Range {
  bool valid;
  double least;  // as a share of `peak`
  double peak;   // the factors come divided by this
};

/// A state's likelihood, as two factors: one that varies along a row, and one that does not.
struct Factors {
  double column;
  double row;
};

/// Multiplies each lattice by a `Likelihood`, in one pass that also finds the new mass. When that
/// might fail, a pass that only reads comes first, so that a refused update changes nothing.
template <class Scalar, class Likelihood>
struct Update {
  enum Phase { rehearse, judge, apply, record };

  Tables<Scalar> tables;
  Likelihood likelihood;
  Blocks blocks;
  double* partials;
  Verdict* verdicts;
  Grid<Status> statuses;  // may be empty

  /// For each table: the blocks' totals, their lost masses, and the scale to apply.
  [[nodiscard]] KOKKOS_FUNCTION Index partials_per_table() const { return 2 * blocks.count + 1; }

  [[nodiscard]] KOKKOS_FUNCTION int phases() const { return 4; }
  [[nodiscard]] KOKKOS_FUNCTION Index tasks(int phase) const {
    return phase == rehearse || phase == apply ? tables.shape.tables() * blocks.count : 1;
  }
  [[nodiscard]] std::size_t scratch_bytes() const {
    return (2 * max_columns + Likelihood::scratch_doubles) * sizeof(double);
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Task task) const {
    const Index lattice = task.lattice;
    if (task.phase == judge) return decide(team, lattice);
    if (likelihood.skips(lattice)) return;
    const auto table = static_cast<int>(task.index / blocks.count);
    const Index block = task.index % blocks.count;
    if (task.phase == rehearse) {
      const Range range = likelihood.range(lattice, table);
      if (range.valid && risky(lattice, table, range)) multiply<false>(team, lattice, table, block);
    } else if (verdicts[lattice].status == Status::ok) {
      task.phase == apply ? multiply<true>(team, lattice, table, block) : conclude(team, lattice);
    }
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION double* partials_of(Index lattice, int table) const {
    return partials + (lattice * tables.shape.tables() + table) * partials_per_table();
  }

  [[nodiscard]] KOKKOS_FUNCTION bool risky(Index lattice, int table, Range range) const {
    constexpr double safe_ratio = 0x1p-20;  // also keeps the new total from being tiny
    const Mass mass = tables.mass(lattice, table);
    const double newly_lost =
        least_weight<Scalar> * static_cast<double>(two_to(tables.shape.bits()));
    return range.least < safe_ratio ||
           mass.lost + newly_lost > tolerated_loss<Scalar> * range.least * mass.total;
  }

  template <bool commit, class Team>
  KOKKOS_FUNCTION void multiply(const Team& team, Index lattice, int table, Index block) const {
    auto* totals = team.template scratch<double>();
    double* losses = totals + max_columns;
    double* partial = partials_of(lattice, table);
    const double scale = commit ? partial[2 * blocks.count] : 1.0;
    const Index first = block << blocks.bits();
    Scalar* weights = tables.table(lattice, table) + first;
    const auto rows = likelihood.rows(team, losses + max_columns, blocks, lattice, table, first);

    const int column_bits = blocks.column_bits;
    team.for_each(1 << column_bits, [=](int c) { totals[c] = losses[c] = 0; });
    team.down_columns(1 << blocks.row_bits, column_bits, [=](int r) {
      Scalar* row = weights + (r << column_bits);
      const auto factors_at = rows(r);
      return [=](int c) {
        const double old = row[c];
        const Factors f = factors_at(c);
        const bool possible = lesser(lesser(Kokkos::fabs(old), f.column), f.row) > 0;
        double weight = settle<double>(old * f.column * f.row, possible) * scale;
        // In doubles, a normalised likelihood leaves a scale of about 1 or more.
        constexpr bool settled = std::is_same_v<Scalar, double> && Likelihood::normalised;
        if (commit && !settled) weight = settle<Scalar>(weight, possible);
        if (commit) row[c] = static_cast<Scalar>(weight);
        totals[c] += weight;
        losses[c] -= lesser(0.0, weight);
      };
    });
    const Mass mass{fold(team, totals, column_bits), fold(team, losses, column_bits)};
    team.once([&] {
      partial[block] = mass.total;
      partial[blocks.count + block] = mass.lost;
    });
  }

  template <class Team>
  KOKKOS_FUNCTION Mass gather(const Team& team, Index lattice, int table) const {
    const double* totals = partials_of(lattice, table);
    const double* losses = totals + blocks.count;
    return {sum(team, blocks.count, [=](Index i) { return totals[i]; }),
            sum(team, blocks.count, [=](Index i) { return losses[i]; })};
  }

  KOKKOS_FUNCTION static Status status_of(Mass mass) {
    if (!Kokkos::isfinite(mass.total)) return Status::invalid;
    if (mass.total == 0 && mass.lost == 0) return Status::impossible;
    return mass.lost > tolerated_loss<Scalar> * mass.total ? Status::underflow : Status::ok;
  }

  template <class Team>
  KOKKOS_FUNCTION void decide(const Team& team, Index lattice) const {
    Status status = Status::ok;
    const int count = likelihood.skips(lattice) ? 0 : tables.shape.tables();
    for (int table = 0; table < count && status == Status::ok; ++table) {
      const Range range = likelihood.range(lattice, table);
      Mass mass = tables.mass(lattice, table);
      if (!range.valid) {
        status = Status::invalid;
      } else if (risky(lattice, table, range)) {
        mass = gather(team, lattice, table);
        status = status_of(mass);
      }
      team.once([&] { partials_of(lattice, table)[2 * blocks.count] = 1 / mass.total; });
    }
    team.once([&] {
      verdicts[lattice] = {status, 1.0};
      if (statuses.data != nullptr) statuses(lattice) = status;
    });
  }

  template <class Team>
  KOKKOS_FUNCTION void conclude(const Team& team, Index lattice) const {
    for (int table = 0; table < tables.shape.tables(); ++table) {
      const Mass mass = gather(team, lattice, table);
      team.once([&] {
        const double scale = partials_of(lattice, table)[2 * blocks.count];
        verdicts[lattice].evidence *= likelihood.range(lattice, table).peak * mass.total /
                                      (scale * tables.mass(lattice, table).total);
        tables.mass(lattice, table) = mass;
      });
    }
  }
};

/// Updates every lattice, without a fence, and leaves the verdicts in the workspace.
template <ExecutionSpace Exec, class Scalar, class Space, class Likelihood>
void update(const char* label, const Exec& exec, Storage<Scalar, Space>& storage,
            const Likelihood& likelihood, Grid<Status> statuses = {}) {
  Update<Scalar, Likelihood> job{storage.tables(), likelihood, Blocks(storage.shape.bits()),
                                 nullptr,          nullptr,    statuses};
  job.partials =
      storage.workspace.partials.reserve(exec, storage.masses.size() * job.partials_per_table());
  job.verdicts = storage.workspace.verdicts.reserve(exec, storage.lattices);
  run(label, exec, storage.lattices, job);
}

}  // namespace lakkos::lattice::detail
