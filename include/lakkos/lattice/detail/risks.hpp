#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/memory.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/detail/grid.hpp>
#include <lakkos/lattice/detail/job.hpp>

#include <Kokkos_Core.hpp>
#include <array>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>
#include <vector>

namespace lakkos::lattice::detail {

template <class T>
concept Sequence = requires(const T& values) {
  std::begin(values);
  std::size(values);
};

/// How many indices lead to a number in a View or in nested sequences; negative if none do.
template <class T>
constexpr int depth_of() {
  if constexpr (std::is_floating_point_v<T>) {
    return 0;
  } else if constexpr (AnyView<T>) {
    return std::is_floating_point_v<typename T::value_type> ? static_cast<int>(T::rank()) : -1;
  } else if constexpr (Sequence<T>) {
    constexpr int inner =
        depth_of<std::remove_cvref_t<decltype(*std::begin(std::declval<const T&>()))>>();
    return inner < 0 ? inner : inner + 1;
  } else {
    return -1;
  }
}

/// Up to three dimensions of numbers on the host, with the last index fastest.
struct Numbers {
  std::array<Index, 3> extents{1, 1, 1};
  std::vector<double> values;

  [[nodiscard]] Grid<const double> grid(const double* data) const {
    return {data, {extents[1] * extents[2], extents[2], 1}};
  }
};

template <class T>
struct Flatten {
  Grid<const T> from;
  Index rows;
  Index columns;
  double* to;

  KOKKOS_FUNCTION void operator()(Index i) const {
    to[i] = from(i / columns / rows, i / columns % rows, i % columns);
  }
};

template <class Nested>
void append(const Nested& nested, std::size_t dimension, bool first, Numbers& numbers) {
  if constexpr (std::is_floating_point_v<Nested>) {
    numbers.values.push_back(nested);
  } else {
    const auto size = static_cast<Index>(std::size(nested));
    if (first) numbers.extents[dimension] = size;
    lakkos::detail::require(size == numbers.extents[dimension], "rows differ in length: one has ",
                            numbers.extents[dimension], " values, and another ", size);
    for (const auto& inner : nested) {
      append(inner, dimension + 1, first, numbers);
      first = false;
    }
  }
}

/// Reads a View in any memory space, nested sequences or one number. Its first index becomes
/// dimension `from`, and the dimensions that it lacks have extent 1.
template <ExecutionSpace Exec, class Input>
Numbers read_numbers(const Exec& exec, const Input& input, std::size_t from) {
  Numbers numbers;
  if constexpr (AnyView<Input>) {
    using T = typename Input::non_const_value_type;
    Flatten<T> flatten{{input.data(), {}}, 0, 0, nullptr};
    for (std::size_t d = 0; d != Input::rank(); ++d) {
      numbers.extents[from + d] = static_cast<Index>(input.extent(d));
      flatten.from.strides[from + d] = static_cast<Index>(input.stride(d));
    }
    flatten.rows = numbers.extents[1];
    flatten.columns = numbers.extents[2];
    numbers.values.resize(input.size());
    const auto size = static_cast<Index>(input.size());
    using Space = typename Input::memory_space;
    if constexpr (lakkos::detail::can_access<Kokkos::HostSpace, Space>) {
      exec.fence("lakkos::lattice::read");
      flatten.to = numbers.values.data();
      for (Index i = 0; i < size; ++i) flatten(i);
    } else {
      static_assert(lakkos::detail::can_access<Exec, Space>,
                    "lakkos: the execution space cannot access this View's memory space");
      lakkos::detail::Buffer<double, Space> buffer("lakkos::lattice::read");
      flatten.to = buffer.reserve(exec, size);
      for_range("lakkos::lattice::read", exec, size, flatten);
      buffer.download(exec, std::span(numbers.values));
    }
  } else {
    append(input, from, true, numbers);
  }
  return numbers;
}

/// Checks risks by lattice, subject and attribute.
inline void require_risks(const Numbers& risks) {
  using lakkos::detail::message;
  const auto [lattices, subjects, attributes] = risks.extents;
  for (Index i = 0; i < std::ssize(risks.values); ++i) {
    if (lakkos::detail::is_probability(risks.values[i])) continue;
    throw InvalidArgument(
        message("the risk of subject ", i / attributes % subjects,
                attributes > 1 ? message(" for attribute ", i % attributes) : "",
                lattices > 1 ? message(" in lattice ", i / attributes / subjects) : "", " is ",
                risks.values[i], ", not a probability from 0 to 1"));
  }
}

}  // namespace lakkos::lattice::detail
