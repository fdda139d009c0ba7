#pragma once

#include <exception>
#include <memory>
#include <utility>

namespace lakkos::privacy {
namespace detail {

/// The second half of a call that was started. Its plan or its request completes it, once.
class Pending {
 public:
  Pending() = default;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  virtual ~Pending() = default;

  /// Whether the call is over. Its error is kept for the request.
  bool advance(bool may_block) noexcept {
    try {
      done_ = done_ || finish(may_block);
    } catch (...) {
      error_ = std::current_exception();
      done_ = true;
    }
    return done_;
  }

  [[nodiscard]] std::exception_ptr error() const { return error_; }

 private:
  virtual bool finish(bool may_block) = 0;

  bool done_ = false;
  std::exception_ptr error_;
};

}  // namespace detail

/// A private sum that is under way. It keeps its plan and Views alive.
///
/// Destroying it, or assigning to it, waits too, but drops any error. One that is made empty, moved
/// from or finished is complete. A call on it counts as a call on its plan and communicator.
class Request {
 public:
  Request() = default;
  explicit Request(std::shared_ptr<detail::Pending> pending) : pending_(std::move(pending)) {}
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  Request(Request&&) noexcept = default;
  Request& operator=(Request&& other) noexcept {
    const Request old(std::exchange(pending_, std::move(other.pending_)));
    return *this;
  }
  ~Request() {
    if (pending_) pending_->advance(true);
  }

  /// Returns once the result is written, or throws what the blocking call would.
  void wait() { advance(true); }

  /// Lets the transport make progress. Once it is true, it has done what `wait` does.
  [[nodiscard]] bool test() { return advance(false); }

 private:
  bool advance(bool may_block) {
    if (!pending_) return true;
    if (!pending_->advance(may_block)) return false;
    if (const auto error = std::exchange(pending_, nullptr)->error()) std::rethrow_exception(error);
    return true;
  }

  std::shared_ptr<detail::Pending> pending_;
};

}  // namespace lakkos::privacy
