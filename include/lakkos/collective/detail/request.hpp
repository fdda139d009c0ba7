#pragma once

#include <array>
#include <cstddef>
#include <list>
#include <memory>
#include <new>
#include <utility>

// Operations in flight. A transport's `Flight` has `bool test()` and `void wait()`, and is used
// again with its buffers, so a steady state allocates nothing.
namespace lakkos::collective::detail {

/// A function to call when an operation ends, held in place. `std::function` would allocate.
class Epilogue {
 public:
  Epilogue() = default;
  Epilogue(const Epilogue&) = delete;
  Epilogue& operator=(const Epilogue&) = delete;
  ~Epilogue() { reset(); }

  template <class Function>
  void hold(Function function) {
    static_assert(sizeof(Function) <= capacity && alignof(Function) <= alignof(std::max_align_t));
    held_ = new (storage_.data()) Function(std::move(function));
    call_ = [](void* held) { (*static_cast<Function*>(held))(); };
    destroy_ = [](void* held) { static_cast<Function*>(held)->~Function(); };
  }

  void reset() {
    if (held_ != nullptr) destroy_(std::exchange(held_, nullptr));
  }

  [[nodiscard]] bool empty() const { return held_ == nullptr; }
  void operator()() const { call_(held_); }

 private:
  static constexpr std::size_t capacity = 256;

  alignas(std::max_align_t) std::array<std::byte, capacity> storage_{};
  void* held_ = nullptr;
  void (*call_)(void*) = nullptr;
  void (*destroy_)(void*) = nullptr;
};

template <class Flight>
struct Slot {
  Flight flight;
  Epilogue epilogue;  // empty while the slot is idle
};

template <class Flight>
class Slots {
 public:
  Slot<Flight>& idle() {
    for (Slot<Flight>& slot : slots_) {
      if (slot.epilogue.empty()) return slot;
    }
    return slots_.emplace_back();
  }

 private:
  std::list<Slot<Flight>> slots_;
};

/// The request of `ReducesAhead`.
template <class Flight>
class Request {
 public:
  Request() = default;

  /// Keeps `owner`, which owns `slot`, and whatever `epilogue` holds, until the flight has ended.
  template <class Owner, class Function>
  Request(const std::shared_ptr<Owner>& owner, Slot<Flight>& slot, Function epilogue)
      : slot_(owner, &slot) {
    slot.epilogue.hold(std::move(epilogue));
  }

  Request(Request&&) noexcept = default;
  Request& operator=(Request&& other) noexcept {
    Request former(std::move(other));
    slot_.swap(former.slot_);
    return *this;
  }
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  ~Request() {
    try {
      wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): only `wait` can report it
    }
  }

  /// Whether the operation is complete. If so, this has done all that `wait` does.
  [[nodiscard]] bool test() {
    if (slot_ && !slot_->flight.test()) return false;
    wait();
    return true;
  }

  /// Throws `TransportError` if the operation failed. The request is complete either way.
  void wait() {
    if (!slot_) return;
    const std::shared_ptr<Slot<Flight>> slot = std::move(slot_);
    const std::unique_ptr<Epilogue, Release> epilogue(&slot->epilogue);
    slot->flight.wait();
    (*epilogue)();
  }

 private:
  struct Release {
    void operator()(Epilogue* epilogue) const { epilogue->reset(); }
  };

  std::shared_ptr<Slot<Flight>> slot_;
};

}  // namespace lakkos::collective::detail
