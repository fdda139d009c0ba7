#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/lattice/containers.hpp>
#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/detail/grid.hpp>
#include <lakkos/lattice/types.hpp>

namespace lakkos::lattice::detail {

/// Checks that a set names only subjects that exist.
inline void require_subjects(const char* name, Mask set, int subjects) {
  if (set >> subjects == 0) return;
  throw InvalidArgument(lakkos::detail::message(name, " names subject ", bits_within(set),
                                                ", but the lattice has ", subjects,
                                                " subjects, counted from 0"));
}

inline void require_pool(Mask pool, int subjects) {
  require(pool != 0, "the pool is empty");
  require_subjects("the pool", pool, subjects);
}

/// The Grid of a user's View with one value for each lattice of a batch.
template <class T, ExecutionSpace Exec, AnyView View, LatticeBatch Beliefs>
Grid<T> by_lattice(const char* name, const View& view, const Beliefs& beliefs) {
  return checked_grid<T, Exec>(name, view, true, {{"lattices", beliefs.size()}});
}

/// The same, with one for each lattice and attribute.
template <class T, ExecutionSpace Exec, AnyView View, LatticeBatch Beliefs>
Grid<T> by_attribute(const char* name, const View& view, const Beliefs& beliefs) {
  return checked_grid<T, Exec>(
      name, view, true, {{"lattices", beliefs.size()}, {"attributes", beliefs.attributes()}});
}

}  // namespace lakkos::lattice::detail
