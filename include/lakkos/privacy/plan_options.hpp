#pragma once

#include <cstddef>

namespace lakkos::privacy {

/// How a plan spends time and memory. Nothing here changes what it guarantees.
struct PlanOptions {
  /// The calls whose noise the pool holds. With 0, each call generates its own.
  int pooled_calls = 0;

  /// Whether a thread keeps the pool full. Otherwise, and always on a device, call `refill`.
  bool background = false;

  /// A blocking call sends this much at a time, so that it stays in cache. Raise it on a network
  /// with a high latency. 0 is 1 MiB for each thread on the host, and everything on a device.
  /// The greatest among the ranks holds.
  std::size_t chunk_bytes = 0;
};

}  // namespace lakkos::privacy
