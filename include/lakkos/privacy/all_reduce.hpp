#pragma once

#include <lakkos/collective/communicator.hpp>
#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/budget.hpp>
#include <lakkos/privacy/chacha20.hpp>
#include <lakkos/privacy/detail/planned.hpp>
#include <lakkos/privacy/generator.hpp>
#include <lakkos/privacy/mechanism.hpp>
#include <lakkos/privacy/plan_options.hpp>
#include <lakkos/privacy/request.hpp>
#include <lakkos/privacy/threat.hpp>
#include <lakkos/privacy/views.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace lakkos::privacy {

/// A plan for private sums of `size` values over the ranks. The privacy unit is the rank: each
/// one's View is clipped as a whole, and counts as zero if it holds a NaN or an infinity. One
/// record can move such a sum by twice the clip, so to protect records use a `Reducer`.
///
/// Every call is collective, charges the budget before it sends anything, and gives all ranks the
/// same result. If a rank's View does not fit or its budget cannot pay, every rank throws and no
/// result is written. All ranks must use the same form of a call, blocking or not.
///
/// It also has `size()`, `calibration()`, `calls_left()` and `refill(exec)`.
template <collective::Communicator Comm, MemorySpace Space = DefaultMemorySpace,
          Generator G = ChaCha20>
class AllReduce : public detail::Planned<Comm, Space, G> {
 public:
  /// Collective. Checks that the ranks agree, exchanges keys if the threat needs them, and fills
  /// the pool. It allocates 4 or 8 bytes a value, and as much for each pooled call.
  template <ExecutionSpace Exec>
  AllReduce(const Exec& exec, const Comm& comm, std::size_t size, const Threat& threat,
            const Budget& budget, const Mechanism& mechanism, const PlanOptions& options = {}) {
    this->make_plan(exec, comm,
                    detail::Proposal{size, Unit::rank, threat, budget, mechanism, options},
                    [](const detail::Settlement& /*settled*/) {});
  }

  /// Writes the noisy sum of every rank's `values` to `total`, which may be the same View. Fences.
  template <ExecutionSpace Exec, Summand Values, Total Result>
  void operator()(const Exec& exec, const Values& values, const Result& total) {
    this->plan().run(
        exec, [&] { return checked(exec, values, total); }, total.data());
  }

  template <ExecutionSpace Exec, Total Values>
  void operator()(const Exec& exec, const Values& values) {
    (*this)(exec, values, values);
  }

  /// Starts the same sum, and returns without waiting for other ranks. Later work on `exec` may
  /// change `values`; leave `total` alone until the request is complete. A plan has one sum under
  /// way at a time, and its next call first completes this one.
  template <ExecutionSpace Exec, Summand Values, Total Result>
  requires collective::ReducesAhead<Comm>
  [[nodiscard]] Request start(const Exec& exec, const Values& values, const Result& total) {
    return this->plan().start(
        exec, [&] { return checked(exec, values, total); }, total, values);
  }

  template <ExecutionSpace Exec, Total Values>
  requires collective::ReducesAhead<Comm>
  [[nodiscard]] Request start(const Exec& exec, const Values& values) {
    return start(exec, values, values);
  }

 private:
  template <ExecutionSpace Exec, Summand Values, Total Result>
  typename Values::const_value_type* checked(const Exec& exec, const Values& values,
                                             const Result& total) const {
    static_assert(Values::rank() <= 1 || Result::rank() <= 1 ||
                      std::same_as<typename Values::array_layout, typename Result::array_layout>,
                  "the values and their total must have the same layout");
    this->plan().require_fits(exec, values, "the View to sum");
    this->plan().require_fits(exec, total, "the View for the total");

    const auto address = [](const auto* value) { return reinterpret_cast<std::uintptr_t>(value); };
    const std::uintptr_t from[] = {address(values.data()), address(values.data() + values.size())};
    const std::uintptr_t to[] = {address(total.data()), address(total.data() + total.size())};
    lakkos::detail::require(
        (from[0] == to[0] && from[1] == to[1]) || from[1] <= to[0] || to[1] <= from[0],
        "the values and their total overlap, but are not the same View");
    return values.data();
  }
};

}  // namespace lakkos::privacy
