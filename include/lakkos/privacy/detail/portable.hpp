#pragma once

#include <cstddef>

// Marks what kernels call. It is not Kokkos's macro, so that shims can do without Kokkos.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define LAKKOS_DETAIL_PORTABLE __host__ __device__
#else
#define LAKKOS_DETAIL_PORTABLE
#endif

namespace lakkos::privacy::detail {

/// The indices of one host thread. They are consecutive, so that its loops vectorise.
struct Tile {
  static constexpr std::size_t stride = 1;

  std::size_t first;
  std::size_t last;
  int worker;
};

/// The indices of one GPU thread. They interleave with its neighbours', so that loads coalesce.
struct Comb {
  std::size_t first;
  std::size_t last;
  std::size_t stride;
};

}  // namespace lakkos::privacy::detail
