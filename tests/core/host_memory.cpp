#include <lakkos/core/detail/host_memory.hpp>

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

namespace lakkos::test {
namespace {

/// A temporary folder that stands in for the root of a machine with 1,024,000 bytes available.
class FakeRoot {
 public:
  FakeRoot() : path_(std::filesystem::temp_directory_path() / "lakkos-XXXXXX") {
    REQUIRE(mkdtemp(path_.data()) != nullptr);
    write("/proc/meminfo", "MemTotal: 4000 kB\nMemFree: 10 kB\nMemAvailable:   1000 kB\n");
  }
  FakeRoot(const FakeRoot&) = delete;
  FakeRoot& operator=(const FakeRoot&) = delete;
  ~FakeRoot() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  void write(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(path_ + file).parent_path());
    std::ofstream(path_ + file) << text;
  }

  [[nodiscard]] double available() const { return detail::available_host_bytes(path_); }

 private:
  std::string path_;
};

TEST_CASE("without control groups, the kernel's estimate is what is available") {
  CHECK(FakeRoot().available() == 1'024'000);
}

TEST_CASE("without the kernel's estimate, physical memory is the limit") {
  const FakeRoot root;
  root.write("/proc/meminfo", "MemTotal: 4000 kB\n");
  CHECK(root.available() > 0x1p24);
  CHECK(std::isfinite(root.available()));
}

TEST_CASE("the tightest cgroup v2 limit holds") {
  const FakeRoot root;
  root.write("/proc/self/cgroup", "0::/job/step\n");
  root.write("/sys/fs/cgroup/job/step/memory.max", "max\n");
  CHECK(root.available() == 1'024'000);

  root.write("/sys/fs/cgroup/job/step/memory.max", "9000\n");
  CHECK(root.available() == 9000);

  // The file cache counts as free.
  root.write("/sys/fs/cgroup/job/memory.max", "10000\n");
  root.write("/sys/fs/cgroup/job/memory.stat", "inactive_anon 1\nanon 3000\nfile 6000\n");
  CHECK(root.available() == 7000);

  root.write("/sys/fs/cgroup/job/memory.stat", "anon 10001\n");
  CHECK(root.available() == 0);
}

TEST_CASE("a container sees its own cgroup at the root") {
  const FakeRoot root;
  root.write("/sys/fs/cgroup/memory.max", "5000\n");
  for (const char* groups : {"0::/\n", "0::/not/mounted/here\n"}) {
    root.write("/proc/self/cgroup", groups);
    CHECK(root.available() == 5000);
  }
}

TEST_CASE("a cgroup v1 limit holds, and only that of the memory controller") {
  const FakeRoot root;
  root.write("/proc/self/cgroup", "5:cpu,cpuacct:/other\nno group\n4:memory:/job\n0::/\n");
  root.write("/sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
  root.write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  CHECK(root.available() == 1'024'000);

  root.write("/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "8000\n");
  root.write("/sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_cache 4000\ntotal_rss 500\n");
  CHECK(root.available() == 7500);
}

}  // namespace
}  // namespace lakkos::test
