#pragma once

#include <lakkos/lattice/detail/arguments.hpp>
#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/screening/rules.hpp>

#include <Kokkos_Core.hpp>

namespace lakkos::screening::detail {

// Screening's kernels are made of the lattices' parts.
using namespace lattice::detail;  // NOLINT(google-build-using-namespace)
using lattice::Mask;
using lattice::State;

/// The pools that may be chosen in one lattice. Every subset of an allowed pool is allowed, so
/// whole subtrees of a transform can be skipped.
struct Allowed {
  Mask available;
  int max_size;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Mask pool) const {
    return (pool & ~available) == 0 && count_bits(pool) <= max_size;
  }
};

inline void require_pool_size(int max_pool_size) {
  require(max_pool_size >= 1, "max_pool_size is ", max_pool_size, ", not 1 or more");
}

/// Checks the limits against a lattice of `subjects`.
inline Allowed allowed_by(Limits limits, int subjects) {
  require_pool_size(limits.max_pool_size);
  require_subjects("the unavailable set", limits.unavailable, subjects);
  return {low_bits(subjects) & ~limits.unavailable, lesser(limits.max_pool_size, subjects)};
}

}  // namespace lakkos::screening::detail
