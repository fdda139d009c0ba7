#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/memory.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/lattice/detail/bits.hpp>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>

namespace lakkos::lattice::detail {

/// Values by lattice and up to two more indices, with any strides. It lets one kernel serve a
/// user's View of any layout, and the library's own buffers.
template <class T>
struct Grid {
  T* data = nullptr;
  Kokkos::Array<Index, 3> strides{};

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index lattice, Index i = 0, Index j = 0) const {
    return data[lattice * strides[0] + i * strides[1] + j * strides[2]];
  }
};

/// A value for each lattice: those of `each`, or where that is empty `all`.
template <class T>
struct PerLattice {
  Grid<const T> each{};
  T all{};

  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index lattice) const {
    return each.data != nullptr ? each(lattice) : all;
  }
};

/// The Grid of a View whose first index is the lattice if `batched`.
template <class T, AnyView View>
Grid<T> grid_of(const View& view, bool batched) {
  Grid<T> grid{view.data(), {}};
  const std::size_t skipped = batched ? 0 : 1;
  for (std::size_t d = 0; d + skipped < 3 && d != View::rank(); ++d) {
    grid.strides[d + skipped] = static_cast<Index>(view.stride(d));
  }
  return grid;
}

struct Extent {
  const char* name;
  Index size;
};

/// The Grid of a user's View, which must have these extents. The first is the lattice, and is left
/// out unless `batched`. An extent of 1 at the end may be left out too.
template <class T, ExecutionSpace Exec, AnyView View>
Grid<T> checked_grid(const char* name, const View& view, bool batched,
                     std::initializer_list<Extent> extents) {
  static_assert(lakkos::detail::can_access<Exec, typename View::memory_space>,
                "lakkos: the execution space cannot access this View's memory space");
  const Extent* first = extents.begin() + (batched ? 0 : 1);
  const auto rank = static_cast<std::size_t>(extents.end() - first);
  bool fits = View::rank() <= rank;
  for (std::size_t d = 0; fits && d < rank; ++d) {
    fits = first[d].size == (d < View::rank() ? static_cast<Index>(view.extent(d)) : 1);
  }
  if (fits) return grid_of<T>(view, batched);

  using lakkos::detail::message;
  std::string wanted;
  std::string given;
  for (std::size_t d = 0; d < rank; ++d) {
    wanted += message(d > 0 ? ", " : "", first[d].name, " = ", first[d].size);
  }
  for (std::size_t d = 0; d != View::rank(); ++d) {
    given += message(d > 0 ? ", " : "", view.extent(d));
  }
  throw InvalidArgument(
      message("the View of ", name, " needs extents (", wanted, "), not (", given, ")"));
}

}  // namespace lakkos::lattice::detail
