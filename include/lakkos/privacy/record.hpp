#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace lakkos::privacy {

/// Where a reducer's functor writes one record. Its values start at zero.
class Record {
 public:
  KOKKOS_FUNCTION Record(double* values, std::size_t size, std::size_t stride = 1)
      : values_(values), size_(size), stride_(stride) {}

  [[nodiscard]] KOKKOS_FUNCTION std::size_t size() const { return size_; }
  KOKKOS_FUNCTION double& operator[](std::size_t i) const { return values_[i * stride_]; }

 private:
  double* values_;
  std::size_t size_;
  std::size_t stride_;
};

/// Writes record `i` of a range. It must read no other record, keep nothing, and never throw or
/// abort: write a NaN for a bad record, which then counts as zero.
template <class T>
concept RecordFunctor =
    std::copy_constructible<T> && std::invocable<const T&, std::int64_t, Record>;

/// The same for records of one value.
template <class T>
concept ValueFunctor =
    std::copy_constructible<T> && std::invocable<const T&, std::int64_t, double&>;

/// A `Kokkos::RangePolicy` without a work tag.
template <class T>
concept RecordRange = Kokkos::is_execution_policy_v<T> &&
    std::same_as<typename T::work_tag, void> && requires(const T& range) {
  { range.begin() } -> std::integral;
  { range.end() } -> std::integral;
};

}  // namespace lakkos::privacy
