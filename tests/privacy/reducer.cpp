#include "privacy/fixtures.hpp"

#include <algorithm>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>
#include <vector>

#include "privacy/rows.hpp"
#include "support/statistics.hpp"

namespace lakkos::test {
namespace {

using privacy::Threat;
using privacy::Unit;

constexpr std::size_t width = 37;

/// Of many lengths, some not finite. Rank 2 has none.
std::vector<std::vector<double>> records_of_rank(int rank) {
  std::mt19937 random(rank);
  std::normal_distribution<double> normal;
  std::vector<std::vector<double>> records(rank == 2 ? 0 : 150 + rank, std::vector<double>(width));
  for (std::size_t i = 0; i < records.size(); ++i) {
    for (double& value : records[i])
      value = i % 3 == 0 ? 0 : normal(random) * std::exp2(i % 9) / 64;
    records[i][i % width] = i % 50 == 7 ? NAN : records[i][i % width] + 0.25;
    if (i == 11) records[i][0] = INFINITY;
  }
  return records;
}

std::vector<double> sum_by_definition(int ranks, Unit unit, double clip) {
  std::vector<double> total(width);
  for (int rank = 0; rank < ranks; ++rank) {
    std::vector<double> own(width);
    for (const auto& record : records_of_rank(rank))
      add_clipped(own, record, unit == Unit::record ? clip : 1e100);
    add_clipped(total, own, unit == Unit::rank ? clip : 1e100);
  }
  return total;
}

TEMPLATE_TEST_CASE("a reducer clips each unit, sums, and adds noise once", "", Native, Combed) {
  Ranks ranks;
  const TestType exec;
  const auto records = records_of_rank(ranks.rank);
  std::vector<double> flat;
  for (const auto& record : records) flat.insert(flat.end(), record.begin(), record.end());
  const Rows<TestType> rows{to_view<TestType>(flat)};

  for (const std::int64_t bound : {1'000LL, 1LL << 31, 1LL}) {
    const Unit unit = bound > 1 ? Unit::record : Unit::rank;
    CAPTURE(unit, bound);
    privacy::Calibration grid;
    const auto total_of = [&](std::int64_t count) {
      ranks.reseed();
      RecordSum<TestType> reducer(exec, ranks.comm, width, unit, Threat::masked(0), ranks.ample(),
                                  {3, 1, 1, bound}, {.pooled_calls = 1});
      grid = reducer.calibration();
      const auto total = to_view<TestType>(std::vector<double>(width));
      privacy::parallel_reduce("rows", Kokkos::RangePolicy<TestType>(exec, 0, count), rows, reducer,
                               total);
      return to_vector(total);
    };
    std::vector<double> expected = total_of(0);
    CHECK(std::abs(variance_score(expected, 3)) < 5);
    CHECK(grid.bits == (bound > 1000 ? 64 : 32));
    std::ranges::transform(expected, sum_by_definition(ranks.size, unit, 3), expected.begin(),
                           std::plus{});
    CHECK(greatest_gap(total_of(std::ssize(records)), expected) <
          160 * ranks.size * grid.step + 1e-3);
  }
}

struct Index {
  KOKKOS_FUNCTION void operator()(std::int64_t i, double& value) const {
    value = static_cast<double>(i % 8) / 8;
  }
};

TEMPLATE_TEST_CASE("a reducer visits a new secret Poisson sample in each call", "", Native,
                   Combed) {
  Ranks ranks;
  const TestType exec;
  const privacy::Budget budget = ranks.budget({.epsilon = 30, .delta = 0.1, .sampling_rate = 0.25});
  RecordSum<TestType> reducer(exec, ranks.comm, 1, Unit::record, Threat::shares(0), budget, {1, 1});
  const Kokkos::RangePolicy<TestType> range(exec, 1000, 41'000);
  const double records = 40'000;

  std::vector<std::int64_t> earlier;
  for (int call = 0; call < 3; ++call) {
    const std::vector<std::int64_t> sample = to_vector(reducer.sample(range));
    CHECK(to_vector(reducer.sample(range)) == sample);
    CHECK_THROWS_WITH(reducer.sample(Kokkos::RangePolicy<TestType>(exec, 0, 5)),
                      Catch::Matchers::ContainsSubstring("must be used first"));
    CHECK(std::ranges::is_sorted(sample));
    CHECK((sample.front() >= 1000 && sample.back() < 41'000));
    CHECK(std::abs(static_cast<double>(sample.size()) - records / 4) <
          5 * std::sqrt(records * 3 / 16));
    std::vector<std::int64_t> again;
    std::ranges::set_intersection(sample, earlier, std::back_inserter(again));
    if (call > 0)
      CHECK(std::abs(static_cast<double>(again.size()) - records / 16) <
            5 * std::sqrt(records / 16));
    earlier = sample;

    std::vector<double> expected{0};
    for (const std::int64_t i : sample) expected[0] += static_cast<double>(i % 8) / 8;
    all_reduce(exec, ranks.comm, expected);
    double total = 0;
    privacy::parallel_reduce("index", range, Index{}, reducer, total);
    CHECK(std::abs(total - expected[0]) < 5);
  }

  double unseen = 0;
  privacy::parallel_reduce("index", range, Index{}, reducer, unseen);
  CHECK(std::abs(unseen / ranks.size - records / 4 * 3.5 / 8) < 250);
}

TEST_CASE("only a reducer of records may draw on a sampled budget") {
  Ranks ranks;
  const Native exec;
  const privacy::Budget budget = ranks.budget({.epsilon = 3, .delta = 1e-5, .sampling_rate = 0.1});
  const auto cause = Catch::Matchers::ContainsSubstring("nothing else earns its amplification");
  CHECK_THROWS_WITH(Sum<Native>(exec, ranks.comm, 1, Threat::local(), budget, {1, 5}), cause);
  CHECK_THROWS_WITH(
      RecordSum<Native>(exec, ranks.comm, 1, Unit::rank, Threat::local(), budget, {1, 5}), cause);
  const auto calls_at = [&](double rate) {
    return RecordSum<Native>(exec, ranks.comm, 1, Unit::record, Threat::local(), budget,
                             {1, 5, rate})
        .calls_left();
  };
  CHECK(calls_at(0) > 50 * calls_at(1));
}

}  // namespace
}  // namespace lakkos::test
