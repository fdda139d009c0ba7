#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/lattice/detail/sweep.hpp>
#include <lakkos/lattice/detail/transform_view.hpp>
#include <lakkos/lattice/tiling.hpp>

// Each transform works in place along the View's last index, whose extent must be 2^N, in
// N·2^(N-1) additions per row. None fences, or allocates more than Kokkos's team scratch. All throw
// `InvalidArgument` for another extent. Contiguous rows of built-in or complex numbers take the
// tiled path, and all others a pass for each bit.
namespace lakkos::lattice {

/// A writable View of rank 1 or more, whose values can be added and subtracted.
template <class T>
concept Transformable = AnyView<T> &&(T::rank() >= 1) && requires(typename T::value_type& value) {
  value += value;
  value -= value;
};

/// Replaces `values(s)` by the sum of `values(t)` over all t ⊆ s.
template <ExecutionSpace Exec, Transformable Values>
void subset_zeta(const Exec& exec, const Values& values,
                 const Tiling& tiling = default_tiling<Exec>) {
  detail::transform_view<detail::SubsetZeta>("lakkos::lattice::subset_zeta", exec, values, tiling);
}

/// Replaces `values(s)` by the sum of `values(t)` over all t ⊇ s.
template <ExecutionSpace Exec, Transformable Values>
void superset_zeta(const Exec& exec, const Values& values,
                   const Tiling& tiling = default_tiling<Exec>) {
  detail::transform_view<detail::SupersetZeta>("lakkos::lattice::superset_zeta", exec, values,
                                               tiling);
}

/// The inverse of `subset_zeta`.
template <ExecutionSpace Exec, Transformable Values>
void subset_moebius(const Exec& exec, const Values& values,
                    const Tiling& tiling = default_tiling<Exec>) {
  detail::transform_view<detail::SubsetMoebius>("lakkos::lattice::subset_moebius", exec, values,
                                                tiling);
}

/// The inverse of `superset_zeta`.
template <ExecutionSpace Exec, Transformable Values>
void superset_moebius(const Exec& exec, const Values& values,
                      const Tiling& tiling = default_tiling<Exec>) {
  detail::transform_view<detail::SupersetMoebius>("lakkos::lattice::superset_moebius", exec, values,
                                                  tiling);
}

}  // namespace lakkos::lattice
