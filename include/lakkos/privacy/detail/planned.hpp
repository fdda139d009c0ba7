#pragma once

#include <lakkos/collective/communicator.hpp>
#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/detail/plan.hpp>
#include <lakkos/privacy/generator.hpp>
#include <lakkos/privacy/mechanism.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace lakkos::privacy::detail {

/// What `AllReduce` and `Reducer` have in common. They can be moved, but not copied or saved, and
/// calls on one must not overlap.
template <collective::Communicator Comm, MemorySpace Space, Generator G>
class Planned {
 public:
  Planned(Planned&&) noexcept = default;
  Planned& operator=(Planned&&) noexcept = default;
  Planned(const Planned&) = delete;
  Planned& operator=(const Planned&) = delete;

  [[nodiscard]] std::size_t size() const { return plan().size(); }
  [[nodiscard]] const Calibration& calibration() const { return plan().calibration(); }

  /// How many more calls every rank can pay for. Ranks may differ on this only if another plan
  /// draws on their budgets.
  [[nodiscard]] std::int64_t calls_left() const { return plan().calls_left(); }

  /// Fills the noise pool, as `NoisePool::refill` does. It is local.
  template <ExecutionSpace Exec>
  void refill(const Exec& exec) {
    plan().refill(exec);
  }

 protected:
  Planned() = default;
  ~Planned() = default;

  [[nodiscard]] Plan<Comm, Space, G>& plan() const {
    lakkos::detail::require(plan_ != nullptr, "this plan has been moved from");
    return *plan_;
  }

  template <class... Arguments>
  void make_plan(const Arguments&... arguments) {
    plan_ = std::make_shared<Plan<Comm, Space, G>>(arguments...);
  }

 private:
  std::shared_ptr<Plan<Comm, Space, G>> plan_;
};

}  // namespace lakkos::privacy::detail
