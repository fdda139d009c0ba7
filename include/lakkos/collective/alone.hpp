#pragma once

#include <lakkos/collective/communicator.hpp>
#include <lakkos/collective/detail/transport.hpp>
#include <lakkos/core/concepts.hpp>

#include <cstddef>
#include <span>

namespace lakkos::collective {

/// The `Communicator` of one rank. With it, code that is written for many runs without MPI.
class Alone {
 public:
  /// Complete from the start.
  class Request {
   public:
    Request() = default;
    Request(Request&&) = default;
    Request& operator=(Request&&) = default;
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;
    ~Request() = default;

    // NOLINTBEGIN(readability-convert-member-functions-to-static): as in every other request
    [[nodiscard]] bool test() { return true; }
    void wait() {}
    // NOLINTEND(readability-convert-member-functions-to-static)
  };

  [[nodiscard]] static int rank() { return 0; }
  [[nodiscard]] static int size() { return 1; }
  [[nodiscard]] static Traffic traffic() { return {}; }

  template <ExecutionSpace Exec, Reducible Values>
  void all_reduce(const Exec& /*exec*/, const Values& /*values*/, Reduction /*reduction*/) const {}

  template <ExecutionSpace Exec, Reducible Values>
  [[nodiscard]] Request start_all_reduce(const Exec& /*exec*/, const Values& /*values*/,
                                         Reduction /*reduction*/) const {
    return {};
  }

  template <ExecutionSpace Exec, Receivable Values>
  void all_gather(const Exec& /*exec*/, const Values& values,
                  std::span<const std::size_t> counts) const {
    detail::require_counts(counts, 1, values.size());
  }

  template <ExecutionSpace Exec, Receivable Values>
  void broadcast(const Exec& /*exec*/, const Values& /*values*/, int root) const {
    detail::require_rank(root, 1);
  }

  template <ExecutionSpace Exec, class T, MemorySpace Space>
  void exchange(const Exec& exec, const Messages<T, Space>& messages) const {
    detail::require_messages(messages, 0, 1);
    detail::deliver_own(exec, messages, 0);
  }
};

}  // namespace lakkos::collective
