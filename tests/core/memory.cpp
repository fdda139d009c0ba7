#include <lakkos/core.hpp>
#include <lakkos/core/detail/memory.hpp>

#include <Kokkos_Core.hpp>
#include <catch2/catch_test_macros.hpp>
#include <limits>
#include <span>
#include <vector>

namespace lakkos::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

static_assert(ExecutionSpace<Exec> && !ExecutionSpace<Kokkos::HostSpace>);
static_assert(MemorySpace<Kokkos::HostSpace> && !MemorySpace<Exec>);
static_assert(Real<float> && Real<double> && !Real<int> && !Real<long double>);
static_assert(ViewOf<Kokkos::View<const int*>, int> && !ViewOf<std::vector<int>, int>);
static_assert(OutputViewOf<Kokkos::View<int*>, int> &&
              !OutputViewOf<Kokkos::View<const int*>, int>);
static_assert(RealOutputView<Kokkos::View<float**>> && !RealOutputView<Kokkos::View<const float*>>);

TEST_CASE("an allocation has its label and size") {
  const auto view = detail::allocate<int, DefaultMemorySpace>(Exec(), "test::values", 5);
  CHECK(view.label() == "test::values");
  CHECK(view.size() == 5);
}

TEST_CASE("a count that would wrap around is refused") {
  for (const double count : {0x1p50, 0x1p61, 0x1p64, std::numeric_limits<double>::infinity()}) {
    CHECK_THROWS_AS((detail::allocate<double, DefaultMemorySpace>(Exec(), "test::values", count)),
                    OutOfMemory);
  }
}

TEST_CASE("a buffer carries values there and back, and only grows") {
  const Exec exec;
  detail::Buffer<int, DefaultMemorySpace> buffer("test::buffer");
  const std::vector values{3, 1, 4};
  const int* data = buffer.upload(exec, values);

  CHECK(buffer.reserve(exec, 2) == data);
  CHECK(buffer.front(exec) == 3);
  std::vector<int> back(3);
  buffer.download(exec, back);
  CHECK(back == values);
}

TEST_CASE("a buffer that could not grow still works") {
  const Exec exec;
  detail::Buffer<int, DefaultMemorySpace> buffer("test::buffer");
  buffer.reserve(exec, 4);
  CHECK_THROWS_AS(buffer.reserve(exec, 0x1p60), OutOfMemory);
  buffer.upload(exec, std::vector{7});
  CHECK(buffer.front(exec) == 7);
}

}  // namespace
}  // namespace lakkos::test
