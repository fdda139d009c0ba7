#pragma once

#include <lakkos/lattice/tiling.hpp>

#include <Kokkos_Core.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <vector>

namespace lakkos::test {

using Native = Kokkos::DefaultExecutionSpace;

/// The host, run like a GPU: teams of two threads, and tiles so small that a few subjects already
/// take several passes and blocks. Making one skips the test where there is only one thread.
struct Lockstep : Kokkos::DefaultHostExecutionSpace {
  Lockstep() {
    if (concurrency() < 2) SKIP("a team of two needs two host threads");
  }
};

/// A copy of `values` in the memory of `Space`, an execution or memory space.
template <class Space, class T>
Kokkos::View<T*, typename Space::memory_space> to_view(const std::vector<T>& values) {
  const Kokkos::View<T*, typename Space::memory_space> view("test::values", values.size());
  const auto mirror = Kokkos::create_mirror(view);
  for (std::size_t i = 0; i < values.size(); ++i) mirror(i) = values[i];
  Kokkos::deep_copy(view, mirror);
  return view;
}

/// The values of a contiguous View of rank 1 to 3, with the last index fastest. Fences.
template <class View>
std::vector<typename View::non_const_value_type> to_vector(const View& view) {
  static_assert(View::rank() >= 1 && View::rank() <= 3);
  const auto mirror = Kokkos::create_mirror(view);
  Kokkos::deep_copy(mirror, view);
  std::vector<typename View::non_const_value_type> values;
  values.reserve(view.size());
  for (std::size_t i = 0; i < view.extent(0); ++i) {
    if constexpr (View::rank() == 1) {
      values.push_back(mirror(i));
    } else {
      for (std::size_t j = 0; j < view.extent(1); ++j) {
        if constexpr (View::rank() == 2) {
          values.push_back(mirror(i, j));
        } else {
          for (std::size_t k = 0; k < view.extent(2); ++k) values.push_back(mirror(i, j, k));
        }
      }
    }
  }
  return values;
}

}  // namespace lakkos::test

template <>
struct lakkos::lattice::detail::Backend<lakkos::test::Lockstep> {
  static constexpr bool on_host = true;
  static constexpr int team_size = 2;
  static constexpr int scratch_level = 1;
  static constexpr Tiling tiling{
      .pass_bits = 4, .tile_bytes = 512, .block_bytes = 256, .strip_bits = 4};
};
