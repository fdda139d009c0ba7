#pragma once

#include <lakkos/core/error.hpp>

#include <cstdint>
#include <stdexcept>

namespace lakkos::lattice {

/// A set of subjects: bit i is subject i.
using Mask = std::uint64_t;

/// The index of one state in a table. Bit k·N + i is set when subject i of N has attribute k.
using State = std::uint64_t;

inline constexpr int max_attributes = 16;

/// Which container a lattice is, or a batch holds.
enum class Kind : std::uint8_t { boolean, product, factored };

/// The size of a lattice, or of a batch of them.
struct Size {
  int subjects = 0;
  int attributes = 1;
  std::int64_t lattices = 1;
};

/// How an update ended for one lattice of a batch. Unless it is `ok`, that lattice is unchanged.
enum class Status : std::uint8_t {
  ok,
  impossible,  ///< see `ImpossibleResult`
  underflow,   ///< see `Underflow`
  invalid,     ///< a pool names an absent subject, or a likelihood is negative or not finite
};

/// The evidence has probability zero in every state that is still possible.
class ImpossibleResult : public lakkos::detail::ErrorAs<std::domain_error> {
 public:
  using ErrorAs::ErrorAs;
};

/// The posterior would rest on states whose weights have become too small for the scalar type.
class Underflow : public lakkos::detail::ErrorAs<std::underflow_error> {
 public:
  using ErrorAs::ErrorAs;
};

}  // namespace lakkos::lattice
