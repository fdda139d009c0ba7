#include <sys/mman.h>
#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <new>
#include <optional>
#include <random>
#include <thread>

#include "releases.hpp"

namespace lakkos::test {
namespace {

using Counter = std::atomic<std::int64_t>;

/// A count that children add to, and that outlives them.
std::shared_ptr<Counter> shared_counter() {
  void* page =
      mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(page != MAP_FAILED);
  return {new (page) Counter(0), [](Counter* counter) { munmap(counter, sizeof(Counter)); }};
}

bool soon_reaches(const Counter& counter, std::int64_t value) {
  for (int wait = 0; wait < 300'000 && counter < value; ++wait) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return counter >= value;
}

/// Kills a child at `work`, some time after it has first added to `progress`.
template <class Work>
void kill_at_random(std::mt19937& random, const Counter& progress, const Work& work) {
  const std::int64_t before = progress;
  const Child child(work);
  REQUIRE(soon_reaches(progress, before + 1));
  std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
}

/// Children open the budget, release and close it, over and over, until each is killed.
void kill_spenders(std::mt19937& random) {
  constexpr std::int64_t steps = 1000;
  constexpr std::int64_t block = 20;
  const TemporaryFolder folder;
  static_cast<void>(Budget::create(
      folder / "b", {.epsilon = 3, .delta = 1e-5, .steps = steps, .block_share = 0.02}));
  const auto released = shared_counter();
  std::int64_t forfeited = 0;
  for (std::int64_t left = steps; left > 0;) {
    const auto calls = 1 + random() % 50;
    kill_at_random(random, *released, [&] {
      for (;;) {
        auto meter = step_meter(Budget::open(folder / "b"));
        for (std::size_t call = 0; call < calls; ++call) {
          meter.charge();
          ++*released;
          std::this_thread::sleep_for(std::chrono::microseconds(1));
        }
      }
    });

    left = steps_left(folder / "b");
    const std::int64_t lost = steps - left - *released - forfeited;
    REQUIRE((lost >= 0 && lost <= block));
    forfeited += lost;
  }
  CHECK(*released <= steps);
}

void kill_creators(int kills) {
  std::mt19937 random(6);
  const Terms terms{.epsilon = 3, .delta = 1e-5, .renyi_order = 8};
  for (int n = 0; n < kills; ++n) {
    const TemporaryFolder folder;
    const auto made = shared_counter();
    kill_at_random(random, *made, [&] {
      for (;; ++*made) static_cast<void>(Budget::create(folder / std::to_string(*made), terms));
    });
    CHECK(Budget::open(folder / std::to_string(*made - 1)).terms() == terms);
    const auto last = folder / std::to_string(*made);
    CHECK((std::filesystem::exists(last) ? Budget::open(last) : Budget::create(last, terms))
              .terms() == terms);
  }
}

}  // namespace

TEST_CASE("a forked child cannot charge or give back, even if a thread held the lock") {
  const TemporaryFolder folder;
  constexpr std::int64_t steps = 1'000'000'000'000;
  std::optional meter =
      step_meter(Budget::create(folder / "b", {.epsilon = 3, .delta = 1e-5, .steps = steps}));
  meter->charge();
  const auto before = slurp(folder / "b");

  // The thread stays within its block, so it holds no lock of the allocator's at a fork.
  std::atomic<bool> stop = false;
  Counter calls = 1;
  std::thread busy([&] {
    for (; !stop; ++calls) meter->charge();
  });
  CHECK(soon_reaches(calls, 2));
  const auto refusals = shared_counter();
  for (int n = 1; n <= 20; ++n) {
    const Child child([&] {
      try {
        meter->charge();
      } catch (const InvalidArgument& error) {
        meter.reset();
        if (std::string_view(error.what()).ends_with("the parent process")) ++*refusals;
      }
    });
    if (!soon_reaches(*refusals, n)) break;
  }
  stop = true;
  busy.join();
  CHECK(*refusals == 20);
  CHECK(slurp(folder / "b") == before);
  meter.reset();
  CHECK(steps_left(folder / "b") == steps - calls);
}

TEST_CASE("rivals who create one budget get its steps once between them") {
  const TemporaryFolder folder;
  const auto released = shared_counter();
  const auto finished = shared_counter();
  const auto rival = [&] {
    try {
      *released += drain(step_meter(Budget::create(folder / "b", hundred_steps)));
    } catch (const InputError&) {
      ++*finished;
      return;
    }
    ++*finished;
  };
  const std::array rivals{Child(rival), Child(rival), Child(rival), Child(rival)};
  REQUIRE(soon_reaches(*finished, std::ssize(rivals)));
  CHECK(*released == 100);
}

TEST_CASE("kill -9 forfeits at most a block, and never gives a release back") {
  std::mt19937 random(5);
  kill_spenders(random);
}

TEST_CASE("two hundred budgets are spent through kills", "[full]") {
  std::mt19937 random(7);
  for (int n = 0; n < 200; ++n) kill_spenders(random);
}

TEST_CASE("kill -9 during creation leaves no budget or a whole one") { kill_creators(10); }
TEST_CASE("creation survives a thousand kills", "[full]") { kill_creators(1000); }

}  // namespace lakkos::test
