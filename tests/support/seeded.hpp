#pragma once

#include <lakkos/privacy/chacha20.hpp>

#include <atomic>
#include <cstdint>
#include <cstring>

namespace lakkos::test {

/// A generator whose "fresh" keys count up from a seed, so that statistical tests repeat.
template <privacy::Generator G = privacy::ChaCha20>
struct Seeded : G {
  using G::G;

  /// Each rank needs its own.
  static void seed(std::uint32_t value) { next = std::uint64_t{value} << 32; }

  static Seeded fresh() {
    const std::uint64_t count = next++;
    privacy::Key key;
    std::memcpy(key.bytes.data(), &count, sizeof count);
    return Seeded(key);
  }

  static inline std::atomic<std::uint64_t> next = 0;
};

}  // namespace lakkos::test
