#pragma once

#include <lakkos/core/error.hpp>

#include <cstdint>
#include <stdexcept>

namespace lakkos::privacy {

/// What a budget promises: all that is ever charged to it is (`epsilon`, `delta`)-private together.
struct Terms {
  double epsilon = 0;
  double delta = 0;

  /// The number of releases, if it is known beforehand; the budget then solves for their noise.
  /// With 0, each release may choose its noise and sampling rate after seeing the earlier results.
  std::int64_t steps = 0;

  /// The rate of releases that name none. With `steps`, also the highest that is allowed.
  double sampling_rate = 1;

  /// Without `steps`, the order at which Rényi divergences are added up. 0 takes the best for
  /// releases without sampling.
  double renyi_order = 0;

  /// How much of the whole is reserved at a time: what one write to the disk buys, and what a crash
  /// forfeits. A block holds at least one release.
  double block_share = 0.01;

  bool operator==(const Terms&) const = default;
};

/// What is left of a budget does not pay for a release. Nothing was released or charged.
class BudgetSpent : public lakkos::detail::ErrorAs<std::runtime_error> {
 public:
  using ErrorAs::ErrorAs;
};

}  // namespace lakkos::privacy
