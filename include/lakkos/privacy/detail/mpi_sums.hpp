#pragma once

#include <lakkos/privacy/detail/handshake.hpp>
#include <lakkos/privacy/detail/mpi_call.hpp>
#include <lakkos/privacy/detail/mpi_failure.hpp>
#include <lakkos/privacy/detail/mpi_link.hpp>
#include <lakkos/privacy/detail/mpi_plan.hpp>
#include <lakkos/privacy/detail/mpi_sum.hpp>

#include <mpi.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace lakkos::privacy::detail {

/// One sequence of calls, with the sums of its latest sizes. Only calls that the ranks agree on
/// change what it keeps, so all keep and evict the same, and their masks stay in step.
class MpiSums {
 public:
  static constexpr std::size_t capacity = 32;

  explicit MpiSums(std::shared_ptr<const MpiPlan> plan) : plan_(std::move(plan)) {
    kept_.reserve(capacity);
  }
  MpiSums(const MpiSums&) = delete;  // a copy would repeat its masks
  MpiSums& operator=(const MpiSums&) = delete;
  MpiSums(MpiSums&&) = default;
  MpiSums& operator=(MpiSums&&) = default;
  ~MpiSums() = default;

  /// Another sequence on the same ranks, with masks of its own. It is local, but every rank must
  /// branch in the same order.
  [[nodiscard]] MpiSums branch() {
    MpiSums other(plan_);
    other.lineage_ = derive(lineage_, "lakkos branch 1", branches_++);
    return other;
  }

  /// The first step of every call, whatever its arguments. Fills in `header`, and returns null if
  /// there is nothing to send.
  [[nodiscard]] std::shared_ptr<MpiSum> prepare(const MpiCall& call, int rank, MpiHeader& header) {
    const std::uint64_t serial = calls_++;
    try {
      const int bytes = require_protectable(call);
      std::shared_ptr<MpiSum> sum;
      if (const auto size = static_cast<std::size_t>(call.count); size > 0) {
        const auto found = std::ranges::find(kept_, size, &MpiSum::size);
        sum = found != kept_.end() ? *found : plan_->make(size, lineage_, serial);
      }
      header.describe(call.count, bytes);
      return sum;
    } catch (const std::exception&) {
      header.refuse(rank);
      return nullptr;
    }
  }

  /// Before `sum` is used.
  void keep(const std::shared_ptr<MpiSum>& sum) {
    auto found = std::ranges::find(kept_, sum);
    if (found == kept_.end()) {
      if (kept_.size() == capacity) kept_.pop_back();
      found = kept_.insert(kept_.end(), sum);
    }
    std::rotate(kept_.begin(), found, found + 1);
  }

  /// A whole blocking call. Returns its sum, or null if it had no values. Throws `MpiFailure` on
  /// every rank or on none. Calls `paid` before this rank's values leave.
  template <std::invocable<const MpiSum&> Paid>
  const MpiSum* all_reduce(const MpiLink& link, const MpiCall& call, const Paid& paid) {
    MpiHeader header;
    const std::shared_ptr<MpiSum> sum = prepare(call, link.rank(), header);
    try {
      // The charge cannot succeed, and says why. Asking first spares the other ranks theirs.
      if (sum && sum->meter().calls_left() == 0) sum->meter().charge();
    } catch (const std::exception&) {
      header.refuse(link.rank());
    }
    link.reduce(header.data(), MpiHeader::size, MPI_INT64_T, MPI_MAX);
    if (const auto failure = header.failure()) throw MpiFailure(*failure);
    if (!sum) return nullptr;
    keep(sum);
    std::optional<MpiFailure> unpaid;
    try {
      sum->meter().charge();
      paid(*sum);
    } catch (const std::exception&) {
      unpaid = current_failure();
    }
    if (!release(link, unpaid ? nullptr : call.input(), call.receive, header.value_bytes(), *sum)) {
      throw unpaid.value_or(MpiFailure(MPI_ERR_OTHER, "another rank could not charge its budget"));
    }
    return sum.get();
  }

 private:
  static bool release(const MpiLink& link, const void* values, void* result, int bytes,
                      MpiSum& sum) {
    sum.begin(values, bytes);
    for (std::size_t first = 0; first < sum.size(); first += MpiSum::piece_size) {
      const Piece piece{first, std::min(MpiSum::piece_size, sum.size() - first)};
      const auto wire = sum.encode(values, bytes, piece);
      link.reduce(wire.data(), wire.size() / sum.word_bytes(), sum.word_type(), MPI_SUM);
      if (values == nullptr || !sum.decode(result, bytes, piece)) return false;
    }
    return true;
  }

  std::shared_ptr<const MpiPlan> plan_;
  Key lineage_;  // public: it only sets this sequence apart from the plan's others
  std::uint64_t branches_ = 0;
  std::uint64_t calls_ = 0;
  std::vector<std::shared_ptr<MpiSum>> kept_;  // the latest first
};

}  // namespace lakkos::privacy::detail
