#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/detail/tables.hpp>
#include <lakkos/lattice/types.hpp>

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace lakkos::lattice {

/// A cheap, read-only handle on one lattice, for kernels to capture. It sees later updates, and is
/// valid until its lattice is destroyed or changes its subjects.
template <Real Scalar, bool factored = false>
class Ref {
 public:
  KOKKOS_FUNCTION Ref(detail::Tables<Scalar> tables, std::int64_t lattice)
      : tables_(tables), lattice_(lattice) {}

  [[nodiscard]] KOKKOS_FUNCTION int subjects() const { return tables_.shape.subjects; }
  [[nodiscard]] KOKKOS_FUNCTION int attributes() const { return tables_.shape.attributes; }

  /// The number of states in each table.
  [[nodiscard]] KOKKOS_FUNCTION State states() const {
    return detail::two_to(tables_.shape.bits());
  }

  /// The probability of a state of a `Boolean` or `Product` lattice.
  [[nodiscard]] KOKKOS_FUNCTION double probability(State state) const requires(!factored) {
    return in_table(0, state);
  }

  /// The probability that exactly the subjects in `state` have `attribute`, in a `Factored` one.
  [[nodiscard]] KOKKOS_FUNCTION double probability(int attribute,
                                                   State state) const requires factored {
    return in_table(attribute, state);
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION double in_table(int table, State state) const {
    return detail::as_probability(tables_.table(lattice_, table)[state] /
                                  tables_.mass(lattice_, table).total);
  }

  detail::Tables<Scalar> tables_;
  std::int64_t lattice_;
};

/// The same for a batch.
template <Real Scalar, bool factored = false>
class BatchRef {
 public:
  BatchRef(detail::Tables<Scalar> tables, std::int64_t size) : tables_(tables), size_(size) {}

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t size() const { return size_; }
  KOKKOS_FUNCTION Ref<Scalar, factored> operator[](std::int64_t lattice) const {
    return {tables_, lattice};
  }

 private:
  detail::Tables<Scalar> tables_;
  std::int64_t size_;
};

}  // namespace lakkos::lattice
