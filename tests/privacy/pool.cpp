#include "privacy/fixtures.hpp"

#include <algorithm>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "support/statistics.hpp"

namespace lakkos::test {
namespace {

template <class Exec>
using WidePool = privacy::NoisePool<std::int64_t, typename Exec::memory_space, Breakable>;

/// What Kokkos tells a tool, while one of these lives.
struct Tool {
  Tool() {
    namespace tools = Kokkos::Tools::Experimental;
    allocations.clear();
    kernels.clear();
    tools::set_allocate_data_callback(
        [](Kokkos_Profiling_SpaceHandle, const char* label, const void* data, std::uint64_t) {
          if (std::string(label).starts_with("lakkos::")) allocations.emplace_back(label, data);
        });
    const auto note = [](const char* label, std::uint32_t, std::uint64_t*) {
      kernels.emplace_back(label);
    };
    tools::set_begin_parallel_for_callback(note);
    tools::set_begin_parallel_reduce_callback(note);
  }
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;
  ~Tool() { Kokkos::Tools::Experimental::set_callbacks({}); }

  static inline std::vector<std::pair<std::string, const void*>> allocations;
  static inline std::vector<std::string> kernels;
};

TEMPLATE_TEST_CASE("a pool hands out each value once, and goes on inline", "", Native, Combed) {
  STATIC_CHECK(!std::is_copy_constructible_v<WidePool<TestType>>);
  const TestType exec;
  WidePool<TestType> pool(exec, 0x1p40, {.capacity = 50'000});
  std::vector<std::int64_t> all;
  const auto draw = [&](std::size_t count, std::size_t left) {
    const auto values = to_view<TestType>(std::vector<std::int64_t>(count));
    pool.draw(exec, values);
    CHECK(pool.level() == left);
    for (const std::int64_t value : to_vector(values)) all.push_back(value);
  };
  draw(0, 50'000);
  draw(40'001, 9'999);
  pool.refill(exec);
  draw(30'000, 20'000);  // round the end of the ring
  draw(20'100, 0);
  draw(5, 0);
  CHECK(std::abs(variance_score(all, 0x1p40)) < 5);
  all.push_back(0);
  std::ranges::sort(all);
  CHECK(std::ranges::adjacent_find(all) == all.end());
}

TEST_CASE("a pool is refilled on a second instance") {
  const Native exec;
  const Native second = Kokkos::Experimental::partition_space(exec, std::vector{1})[0];
  WidePool<Native> pool(exec, 1000, {.capacity = 10'000});
  const auto values = to_view<Native>(std::vector<std::int64_t>(10'000));
  std::vector<std::int64_t> earlier;
  for (int round = 0; round < 3; ++round) {
    pool.draw(exec, values);
    pool.refill(second);
    CHECK(pool.level() == 10'000);
    CHECK(std::abs(variance_score(to_vector(values), 1000)) < 5);
    CHECK(to_vector(values) != earlier);
    earlier = to_vector(values);
  }
  CHECK_THROWS_WITH(WidePool<Combed>(Combed{}, 10, {.capacity = 1, .background = true}),
                    Catch::Matchers::ContainsSubstring("second execution space instance"));
  WidePool<Combed> threaded(Kokkos::DefaultHostExecutionSpace{}, 10,
                            {.capacity = 1, .background = true});
  CHECK_THROWS_AS(threaded.draw(Combed{}, to_view<Combed>(std::vector<std::int64_t>(1))),
                  InvalidArgument);
}

TEST_CASE("a call wipes the noise that it used, allocates nothing, and labels its kernels") {
  Ranks ranks;
  const Native exec;
  const auto values = to_view<Native>(std::vector<float>(1000, 1));
  const Tool tool;
  Sum<Native> sum(exec, ranks.comm, 1000, privacy::Threat::masked(0), ranks.ample(), {1, 1},
                  {.pooled_calls = 2});
  const auto named = [](const auto& allocation) {
    return allocation.first == "lakkos::privacy::pool";
  };
  const auto* const pooled =
      static_cast<const std::int32_t*>(std::ranges::find_if(Tool::allocations, named)->second);
  const auto has_zeros = [&](int count) {  // behind Kokkos's header
    const auto left =
        to_vector(Kokkos::View<const std::int32_t*, Native::memory_space>(pooled, 2000));
    return std::search_n(left.begin(), left.end(), count, 0) != left.end();
  };
  CHECK(!has_zeros(50));
  sum(exec, values);
  CHECK(has_zeros(1000));
  CHECK(!has_zeros(1050));

  Tool::allocations.clear();
  Tool::kernels.clear();
  for (int call = 0; call < 3; ++call) sum(exec, values);
  sum.refill(exec);
  CHECK(Tool::allocations.empty());
  CHECK(std::ranges::count(Tool::kernels, "lakkos::privacy::encode") == 3);
  CHECK(std::ranges::all_of(Tool::kernels,
                            [](const auto& label) { return label.starts_with("lakkos::"); }));
}

#if defined(KOKKOS_ENABLE_CUDA)
TEST_CASE("noise is not captured in a graph") {
  const Kokkos::Cuda exec =
      Kokkos::Experimental::partition_space(Kokkos::Cuda{}, std::vector{1})[0];
  WidePool<Kokkos::Cuda> pool(exec, 10, {.capacity = 100});
  const auto values = to_view<Kokkos::Cuda>(std::vector<std::int64_t>(10));
  REQUIRE(cudaStreamBeginCapture(exec.cuda_stream(), cudaStreamCaptureModeRelaxed) == cudaSuccess);
  CHECK_THROWS_WITH(pool.draw(exec, values), Catch::Matchers::ContainsSubstring("graph"));
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(exec.cuda_stream(), &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  CHECK(pool.level() == 100);
}
#endif

}  // namespace
}  // namespace lakkos::test
