#pragma once

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif
#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace lakkos::detail {

inline constexpr double unknown_bytes = std::numeric_limits<double>::infinity();

/// The number after `key` in a file of "key number" lines, or the file's first without a key.
inline std::optional<double> number_in(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// What a control group still allows, counting its file cache as free, since the kernel would
/// drop that first.
inline double room_in_group(const std::string& folder, bool unified) {
  const auto limit = number_in(folder + (unified ? "/memory.max" : "/memory.limit_in_bytes"));
  if (!limit) return unknown_bytes;
  const auto used = number_in(folder + "/memory.stat", unified ? "anon" : "total_rss");
  return std::max(0.0, *limit - used.value_or(0));
}

/// The tightest limit among this process's control groups and their parents. Containers and batch
/// schedulers set these far below the machine's memory.
inline double room_in_groups(const std::string& root) {
  double room = unknown_bytes;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    const auto start = line.find('/');
    if (start == std::string::npos) continue;
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    for (std::string group = line.substr(start);; group.resize(group.rfind('/'))) {
      room = std::min(room, room_in_group(mount + group, unified));
      if (group.empty()) break;
    }
  }
  return room;
}

/// The bytes that this process can still touch without being swapped out or killed. Asking the
/// allocator would not tell: Linux promises more than it has.
inline double available_host_bytes(const std::string& root = {}) {
  if (const auto kibibytes = number_in(root + "/proc/meminfo", "MemAvailable:")) {
    return std::min(*kibibytes * 1024, room_in_groups(root));
  }
#ifdef _SC_PHYS_PAGES
  if (const auto pages = sysconf(_SC_PHYS_PAGES); pages > 0) {
    return static_cast<double>(pages) * static_cast<double>(sysconf(_SC_PAGESIZE));
  }
#endif
  return unknown_bytes;
}

/// Asks Linux to back untouched memory with huge pages, which make the first touch and widely
/// strided passes faster. A refusal changes nothing else, so it is ignored.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{2} << 20;
  if (std::align(page, page, data, bytes) != nullptr) {
    madvise(data, bytes / page * page, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace lakkos::detail
