#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <new>

namespace lakkos::privacy::detail {

/// Tells an object that `fork` has copied it, and with it keys, noise or budget that its original
/// will use too. Unlike a process id, the answer needs no system call and is never recycled.
class ForkWatch {
 public:
  [[nodiscard]] bool forked() const { return born_ != forks_->load(std::memory_order_relaxed); }

 private:
  static const std::atomic<std::uint64_t>* counter() {
    static std::atomic<std::uint64_t> forks = 0;
    [[maybe_unused]] static const bool watching = [] {
      if (::pthread_atfork(nullptr, nullptr, [] { ++forks; }) != 0) throw std::bad_alloc();
      return true;
    }();
    return &forks;
  }

  // Kept, because each shared library with hidden symbols has a counter of its own.
  const std::atomic<std::uint64_t>* forks_ = counter();
  std::uint64_t born_ = forks_->load();
};

}  // namespace lakkos::privacy::detail
