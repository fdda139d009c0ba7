#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/lattice/detail/grid.hpp>
#include <lakkos/lattice/detail/job.hpp>
#include <lakkos/lattice/detail/likelihoods.hpp>
#include <lakkos/lattice/detail/reweight.hpp>
#include <lakkos/lattice/detail/storage.hpp>
#include <lakkos/lattice/detail/tables.hpp>

#include <Kokkos_Core.hpp>
#include <utility>

namespace lakkos::lattice::detail {

/// The weight of a state that has one more subject than `from`, who comes last.
template <class Scalar>
struct Extended {
  Tables<Scalar> from;
  Grid<const double> risks;

  KOKKOS_FUNCTION double operator()(Index lattice, int table, State state) const {
    const int subjects = from.shape.subjects;
    double factor = 1;
    for (int k = from.shape.attributes_per_table() - 1; k >= 0; --k) {
      const int bit = k * (subjects + 1) + subjects;
      const double risk = risks(lattice, 0, table + k);
      factor = times(factor, (state >> bit & 1) != 0 ? risk : 1 - risk);
      state = drop_bit(state, bit);
    }
    const double weight = from.table(lattice, table)[state];
    return settle<Scalar>(weight * factor, weight != 0 && factor != 0);
  }
};

/// The weight of a state that lacks one subject of `from`.
template <class Scalar>
struct SummedOut {
  Tables<Scalar> from;
  int subject;

  KOKKOS_FUNCTION double operator()(Index lattice, int table, State state) const {
    State own = 0;
    for (int k = 0; k < from.shape.attributes_per_table(); ++k) {
      const int bit = k * from.shape.subjects + subject;
      state = open_gap(state, bit, 1);
      own |= State{1} << bit;
    }
    const Scalar* weights = from.table(lattice, table) + state;
    double kept = 0;
    double lost = 0;
    State part = 0;
    do {
      (weights[part] < 0 ? lost : kept) += Kokkos::fabs(weights[part]);
      part = (part - own) & own;
    } while (part != 0);
    // A lost part spoils the sum unless it is below the rounding of the rest.
    return lost > tolerated_loss<Scalar> * kept ? -(kept + lost) : kept;
  }
};

template <class Scalar, class Weight>
struct Fill {
  Tables<Scalar> tables;
  Weight weight;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int bits = tables.shape.bits();
    const int count = tables.shape.tables();
    const Index table = i >> bits;
    tables.weights[i] = static_cast<Scalar>(
        weight(table / count, static_cast<int>(table % count), i & low_bits(bits)));
  }
};

/// Replaces `storage` with tables of `weight` over `subjects`, unless that throws.
template <ExecutionSpace Exec, class Scalar, class Space, class Weight>
void resize(const char* label, const Exec& exec, Storage<Scalar, Space>& storage, int subjects,
            const Weight& weight) {
  Shape shape = storage.shape;
  shape.subjects = subjects;
  Storage<Scalar, Space> resized(exec, shape, storage.lattices);
  for_range(label, exec, static_cast<Index>(resized.weights.size()),
            Fill<Scalar, Weight>{resized.tables(), weight});
  weigh(label, exec, resized, StateLikelihood<UnitWeight>{}, "the resized lattice");
  storage = std::move(resized);
}

}  // namespace lakkos::lattice::detail
