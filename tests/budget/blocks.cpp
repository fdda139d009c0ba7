#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <optional>
#include <thread>
#include <utility>

#include "releases.hpp"

namespace lakkos::test {

TEST_CASE("a block is on the disk before its first call returns, and the last is what is left") {
  const TemporaryFolder folder;
  const auto budget =
      Budget::create(folder / "b", {.epsilon = 3, .delta = 1e-5, .steps = 25, .block_share = 0.4});
  std::array meters{step_meter(budget), step_meter(budget)};
  CHECK(step_meter(after_a_crash(folder / "b")).calls_left() == 25);
  for (int call = 0; call < 25; ++call) {
    meters.at(call % 2).charge();
    REQUIRE(meters[0].calls_left() == 24 - call);
    REQUIRE(step_meter(after_a_crash(folder / "b")).calls_left() ==
            std::max(0, 15 - call / 10 * 10));
  }
  CHECK_THROWS_AS(meters[1].charge(), BudgetSpent);
  CHECK(std::ranges::count(slurp(folder / "b"), '\n') == 2 + 3);
}

TEST_CASE("a block holds at least one call, and at most all") {
  for (const auto& [share, left] : {std::pair{0.0, 99}, {0.001, 99}, {0.29, 71}, {1.0, 0}}) {
    const TemporaryFolder folder;
    Terms terms = hundred_steps;
    terms.block_share = share;
    const auto budget = Budget::create(folder / "b", terms);
    step_meter(budget).charge();
    CHECK(step_meter(after_a_crash(folder / "b")).calls_left() == left);
    CHECK(drain(step_meter(budget)) == 99);
  }
}

TEST_CASE("a crash forfeits a filter's block, which then counts as spent") {
  const TemporaryFolder folder;
  const auto budget = Budget::create(folder / "b", {.epsilon = 3, .delta = 1e-5});
  Meter meter(budget, {1000});
  const auto calls = meter.calls_left();
  meter.charge();
  const auto crashed = after_a_crash(folder / "b");
  CHECK(std::abs(Meter(crashed, {1000}).calls_left() - calls * 99 / 100) <= 1);
  CHECK(crashed.epsilon_spent() > budget.epsilon_spent());
}

TEST_CASE("crashes do not use up the draws before the steps") {
  const TemporaryFolder folder;
  static_cast<void>(
      Budget::create(folder / "b", {.epsilon = 3, .delta = 1e-5, .steps = 9, .block_share = 0.2}));
  for (int run = 0; run < 9; ++run) {
    const auto budget = Budget::open(folder / "b");
    REQUIRE(step_meter(budget).calls_left() == 9 - run);
    step_meter(budget).charge();
    spill(folder / "b", slurp(folder / "b"));
  }
  CHECK(steps_left(folder / "b") == 0);
}

TEST_CASE("the last handle or meter to go gives back the rest of the block, by appending") {
  const TemporaryFolder folder;
  std::optional meter = step_meter(Budget::create(folder / "b", hundred_steps));
  charge(*meter, 13);
  CHECK_THROWS_AS(Budget::open(folder / "b"), sys::Busy);
  const auto before = slurp(folder / "b");
  meter.reset();
  const auto after = slurp(folder / "b");
  CHECK(after.starts_with(before));
  CHECK(steps_left(folder / "b") == 87);
  CHECK(slurp(folder / "b") == after);
  CHECK(drain(step_meter(Budget::open(folder / "b"))) == 87);
  CHECK(drain(step_meter(Budget::open(folder / "b"))) == 0);
}

TEST_CASE("a budget protects the unit of its first release, for good") {
  const TemporaryFolder folder;
  const auto refusal = ContainsSubstring("protects each rank since its first release");
  {
    const auto budget = Budget::create(folder / "b", hundred_steps);
    auto records = step_meter(budget, Unit::record);
    step_meter(budget, Unit::rank).charge();
    CHECK_THROWS_WITH(records.charge(), refusal);
    CHECK_THROWS_WITH(records.calls_left(), refusal);
    CHECK_THROWS_WITH(step_meter(after_a_crash(folder / "b"), Unit::record), refusal);
  }
  const auto budget = Budget::open(folder / "b");
  CHECK_THROWS_AS(step_meter(budget, Unit::record), InvalidArgument);
  CHECK(step_meter(budget, Unit::rank).calls_left() == 99);
}

TEST_CASE("a full disk refuses the release, and charges nothing") {
  const TemporaryFolder folder;
  const auto with_room = [](std::uintmax_t bytes, const auto& work) {
    const FileSizeLimit limit(bytes);
    work();
  };
  const auto create = [&] { return Budget::create(folder / "b", hundred_steps); };
  CHECK_THROWS_AS(with_room(60, create), sys::SystemError);
  CHECK(folder.entries() == 0);

  std::optional<Budget> budget = create();
  const auto nearly_full = [&](const auto& work) {
    const auto before = slurp(folder / "b");
    with_room(before.size() + 20, work);
    CHECK(slurp(folder / "b") == before);
  };
  CHECK_THROWS_AS(nearly_full([&] { step_meter(*budget, Unit::rank).charge(); }), sys::SystemError);
  step_meter(*budget).charge();  // the release that failed has not bound the unit
  nearly_full([&] { charge(step_meter(*budget), 9); });
  CHECK_THROWS_AS(nearly_full([&] { step_meter(*budget).charge(); }), sys::SystemError);
  CHECK(step_meter(*budget).calls_left() == 90);

  step_meter(*budget).charge();
  nearly_full([&] { budget.reset(); });
  CHECK(steps_left(folder / "b") == 80);
}

TEST_CASE("threads share a budget, and together get exactly its steps") {
  const TemporaryFolder folder;
  const auto budget = Budget::create(
      folder / "b", {.epsilon = 3, .delta = 1e-5, .steps = 200'003, .block_share = 0.03});
  std::array<std::int64_t, 4> calls{};
  std::atomic<std::size_t> ready = 0;
  std::vector<std::thread> threads;
  threads.reserve(calls.size());
  for (auto& count : calls) {
    threads.emplace_back([&count, &ready, all = calls.size(), budget] {
      ++ready;
      while (ready < all) std::this_thread::yield();
      count = drain(step_meter(budget));
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK(std::reduce(calls.begin(), calls.end()) == 200'003);
  CHECK(step_meter(after_a_crash(folder / "b")).calls_left() == 0);
}

TEST_CASE("a budget or meter that was moved from gives an error") {
  const TemporaryFolder folder;
  std::optional budget = Budget::create(folder / "b", hundred_steps);
  std::optional meter = step_meter(*budget);
  const Budget new_budget = std::move(*budget);
  const Meter new_meter = std::move(*meter);
  const auto refusal = ContainsSubstring("moved from");
  CHECK_THROWS_WITH(budget->terms(), refusal);
  CHECK_THROWS_WITH(budget->noise_multiplier(), refusal);
  CHECK_THROWS_WITH(budget->epsilon_spent(), refusal);
  CHECK_THROWS_WITH(Meter(*budget, {100}), refusal);
  CHECK_THROWS_WITH(meter->charge(), refusal);
  charge(new_meter, 1);
  CHECK(step_meter(new_budget).calls_left() == 99);
}

}  // namespace lakkos::test
