#include <lakkos/privacy/detail/reservoir.hpp>
#include <lakkos/privacy/detail/wire_kernels.hpp>
#include <lakkos/privacy/discrete_gaussian.hpp>

#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstdint>
#include <random>
#include <span>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/seeded.hpp"
#include "support/statistics.hpp"

namespace lakkos::privacy::detail {
namespace {

// So wide that two honest draws are never equal, nor zero.
constexpr double vast = 0x1p40;
using Noise = std::vector<std::int64_t>;

template <class G>
Noise draw_from(Reservoir<std::int64_t, G>& pool, std::size_t count) {
  Noise values(count);
  pool.take(Loops{}, values.data(), count, [&](std::size_t first, std::size_t n, auto* pooled) {
    MoveNoise<std::int64_t>{pooled, values.data() + first}(Tile{0, n, 0});
  });
  return values;
}

bool all_differ(Noise values) {
  values.push_back(0);
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

TEST_CASE("a pool never repeats or skips, however it is drawn and filled") {
  const bool background = GENERATE(false, true);
  const std::size_t capacity = GENERATE(1, 1000, 70'001);
  Reservoir<std::int64_t, test::Seeded<>> pool(Loops{}, vast, {capacity, background});
  CHECK(pool.level() == capacity);
  std::mt19937 random(5);
  Noise all;
  while (all.size() < 100'000) {
    const std::size_t before = pool.level();
    const Noise some = draw_from(pool, random() % 1500);
    all.insert(all.end(), some.begin(), some.end());
    if (!background) REQUIRE(pool.level() == before - std::min(before, some.size()));
    if (random() % 4 == 0) pool.refill(Loops{});
  }
  CHECK(all_differ(all));
  CHECK(std::abs(test::variance_score(all, vast)) < 5);
}

TEST_CASE("the background thread fills an emptied pool") {
  Reservoir<std::int64_t, ChaCha20> pool(Loops{}, vast, {.capacity = 5000, .background = true});
  for (int round = 0; round < 20; ++round) {
    CHECK(draw_from(pool, 5000).back() != 0);
    while (pool.level() <= 2500) std::this_thread::yield();
  }
}

TEST_CASE("noise whose user threw is not handed out again") {
  Reservoir<std::int64_t, test::Seeded<>> pool(Loops{}, vast, {.capacity = 100});
  Noise seen(10);
  const auto peek = [&](std::size_t, std::size_t n, const std::int64_t* pooled) {
    std::copy_n(pooled, n, seen.begin());
    throw std::runtime_error("a kernel failed");
  };
  CHECK_THROWS(pool.take(Loops{}, seen.data(), seen.size(), peek));
  const Noise next = draw_from(pool, 200);
  seen.insert(seen.end(), next.begin(), next.end());
  CHECK(all_differ(seen));
}

TEST_CASE("a forked child shares no noise with its parent") {
  Reservoir<std::int64_t, ChaCha20> pool(Loops{}, vast, {.capacity = 20});
  DiscreteGaussian<std::int64_t> sampler(vast);
  const auto draw_both = [&] {
    Noise values = draw_from(pool, 30);  // some pooled, and some inline
    values.resize(40);
    sampler.fill(std::span(values).last(10));
    return values;
  };
  Noise all = draw_both();
  pool.refill(Loops{});

  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  Noise theirs(40);
  const auto bytes = static_cast<ssize_t>(std::span(theirs).size_bytes());
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) _exit(write(ends[1], draw_both().data(), bytes) == bytes ? 0 : 1);
  close(ends[1]);
  CHECK(read(ends[0], theirs.data(), bytes) == bytes);
  close(ends[0]);
  waitpid(child, nullptr, 0);

  for (const Noise& more : {theirs, draw_both()}) all.insert(all.end(), more.begin(), more.end());
  CHECK(all_differ(all));
}

}  // namespace
}  // namespace lakkos::privacy::detail
