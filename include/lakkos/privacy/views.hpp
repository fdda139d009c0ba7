#pragma once

#include <lakkos/core/concepts.hpp>

#include <Kokkos_Core.hpp>
#include <concepts>
#include <type_traits>

namespace lakkos::privacy {

/// A View of any rank whose values lie in one order in memory. Calls check that it has no gaps.
template <class T>
concept DenseView = AnyView<T> && !std::same_as<typename T::array_layout, Kokkos::LayoutStride>;

/// One from which floats or doubles are read.
template <class T>
concept Summand = DenseView<T> && Real<typename T::non_const_value_type>;

/// One to which they are written.
template <class T>
concept Total = DenseView<T> && Real<typename T::value_type>;

}  // namespace lakkos::privacy
