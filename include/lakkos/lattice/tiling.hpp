#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/memory.hpp>

namespace lakkos::lattice {

/// How a transform is cut up to fit caches or shared memory. Every tiling gives the same bits.
///
/// The high bits of the index go first, at most `pass_bits` of them in one pass over memory, in
/// tiles of `tile_bytes`. The rest are done within contiguous blocks of `block_bytes`, depth
/// first, down to strips of 2^`strip_bits` values.
struct Tiling {
  int pass_bits = 8;
  int tile_bytes = 1 << 20;
  int block_bytes = 8 << 20;
  int strip_bits = 9;
};

namespace detail {

/// What differs between processors that run a task on one thread and those that need a team.
template <ExecutionSpace Exec>
struct Backend {
  static constexpr bool on_host = lakkos::detail::can_access<Exec, Kokkos::HostSpace>;
  static constexpr int team_size = on_host ? 1 : 256;
  static constexpr int scratch_level = on_host ? 1 : 0;
  static constexpr Tiling tiling =
      on_host
          ? Tiling{}
          : Tiling{
                .pass_bits = 7, .tile_bytes = 32 << 10, .block_bytes = 32 << 10, .strip_bits = 13};
};

}  // namespace detail

/// The tiling that lakkos uses on `Exec`.
template <ExecutionSpace Exec>
inline constexpr Tiling default_tiling = detail::Backend<Exec>::tiling;

}  // namespace lakkos::lattice
