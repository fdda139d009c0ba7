#include "privacy/fixtures.hpp"

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstddef>
#include <limits>
#include <random>
#include <vector>

#include "support/statistics.hpp"

namespace lakkos::test {
namespace {

using privacy::PlanOptions;
using privacy::Threat;

/// Inside a clip of 2 on even ranks, and far outside on odd ones.
template <class T>
std::vector<T> values_of_rank(int rank, std::size_t size) {
  std::mt19937 random(rank);
  std::normal_distribution<double> normal(0, (rank % 2 == 0 ? 1 : 50) / std::sqrt(size + 9));
  std::vector<T> values(size);
  for (T& value : values) value = static_cast<T>(normal(random));
  return values;
}

struct SumCase {
  std::size_t size;
  double noise_multiplier;
  PlanOptions options;
  bool blocking;
};

/// Two seeded plans add the same noise, so the one that sums zeros shows what to take off.
template <class Exec, class T>
void check_sum(Ranks& ranks, const Threat& threat, const SumCase& with) {
  CAPTURE(threat.model(), with.size, with.noise_multiplier, with.blocking);
  const Exec exec;
  privacy::Calibration grid;
  const auto sum_twice = [&](const std::vector<T>& mine) {
    ranks.reseed();
    Sum<Exec> sum(exec, ranks.comm, with.size, threat, ranks.ample(), {2, with.noise_multiplier},
                  with.options);
    grid = sum.calibration();
    const auto values = to_view<Exec>(mine);
    const auto other = to_view<Exec>(std::vector<T>(with.size));
    if (with.blocking) {
      sum(exec, values, other);
      sum(exec, values);
    } else {
      sum.start(exec, values, other).wait();
      sum.start(exec, values).wait();
    }
    return std::vector{to_vector(other), to_vector(values)};
  };
  const auto noise = sum_twice(std::vector<T>(with.size));
  const auto total = sum_twice(values_of_rank<T>(ranks.rank, with.size));
  CHECK(grid.bits == (with.noise_multiplier > 1e4 ? 64 : 32));

  for (int call = 0; call < 2; ++call) {
    const std::vector<T>& added = noise[call];
    std::vector<double> expected(added.begin(), added.end());
    for (int rank = 0; rank < ranks.size; ++rank) {
      add_clipped(expected, values_of_rank<T>(rank, with.size), 2);
    }
    const double rounding =
        20 * grid.sum_deviation * std::numeric_limits<T>::epsilon() + 8e-6 * ranks.size;
    CHECK(greatest_gap(total[call], expected) <= ranks.size * grid.step + rounding);
    if (with.size > 0) CHECK(std::abs(variance_score(added, grid.sum_deviation)) < 5);
  }
  if (with.size > 1) CHECK(std::abs(correlation_score(noise[0], noise[1])) < 5);
}

TEMPLATE_TEST_CASE("a sum is the clipped values plus noise of the stated size", "", Native,
                   Combed) {
  Ranks ranks;
  for (const Threat& threat : ranks.threats()) {
    check_sum<TestType, float>(ranks, threat,
                               {5003, 1, {.pooled_calls = 1, .chunk_bytes = 4000}, true});
    check_sum<TestType, double>(ranks, threat, {1001, 1e6, {.chunk_bytes = 1000}, true});
  }
  const Threat masked = Threat::masked(ranks.size - 1);
  check_sum<TestType, float>(ranks, masked, {40'001, 1, {.pooled_calls = 1}, false});
  check_sum<TestType, double>(ranks, masked, {1, 1e6, {.pooled_calls = 5}, false});
  check_sum<TestType, float>(ranks, masked, {0, 1, {.pooled_calls = 1}, true});
}

TEST_CASE("sums of 16 MiB", "[full]") {
  Ranks ranks;
  for (const Threat& threat : ranks.threats()) {
    check_sum<Native, float>(ranks, threat, {1 << 22, 1, {.pooled_calls = 1}, true});
  }
}

TEST_CASE("a rank with a NaN or an infinity counts as zero, without an error") {
  Ranks ranks;
  const Native exec;
  const auto total_with = [&](float rest, float odd_one) {
    ranks.reseed();
    Sum<Native> sum(exec, ranks.comm, 100, Threat::local(), ranks.ample(), {1, 1},
                    {.pooled_calls = 1});
    std::vector<float> mine(100, ranks.rank == 0 ? rest : 0.5F);
    if (ranks.rank == 0) mine[77] = odd_one;
    const auto values = to_view<Native>(mine);
    sum(exec, values);
    return to_vector(values);
  };
  const auto without = total_with(0, 0);
  CHECK(total_with(1, NAN) == without);
  CHECK(total_with(1, -INFINITY) == without);
  CHECK(total_with(1, std::numeric_limits<float>::max()) != without);
}

TEST_CASE("masks cancel between a host's kernels and a GPU's, with different pools") {
  Ranks ranks;
  const auto run = [&]<class Exec>(const Exec& exec, const PlanOptions& options) {
    Sum<Exec> sum(exec, ranks.comm, 3000, Threat::masked(0), ranks.ample(), {1, 1}, options);
    const auto values = to_view<Exec>(std::vector<float>(3000));
    sum(exec, values);
    CHECK(std::abs(variance_score(to_vector(values), 1)) < 5);
  };
  if (ranks.rank % 2 == 0) {
    run(Native{}, {.chunk_bytes = 4096});
  } else {
    run(Combed{}, {.pooled_calls = 3, .chunk_bytes = 100});
  }
}

TEST_CASE("requests finish in any order, and outlive their plans and Views") {
  Ranks ranks;
  const Native exec;
  const auto plan = [&] {
    return Sum<Native>(exec, ranks.comm, 2000, Threat::masked(0), ranks.ample(), {1, 1});
  };
  const auto filled = [] { return to_view<Native>(std::vector<float>(2000, 1e9F)); };
  const auto zeros = [] { return to_view<Native>(std::vector<float>(2000)); };
  const std::vector totals{filled(), filled(), filled()};

  Sum<Native> kept = plan();
  std::vector<privacy::Request> requests;
  requests.push_back(plan().start(exec, zeros(), totals[0]));
  requests.push_back(kept.start(exec, zeros(), totals[1]));
  requests.push_back(kept.start(exec, zeros(), totals[2]));  // completes the one before
  for (int i = 0; i < 3; ++i) {
    privacy::Request& request = requests[(i + ranks.rank) % 3];
    while (!request.test()) {
    }
    request.wait();
  }
  for (const auto& total : totals) CHECK(std::abs(variance_score(to_vector(total), 1)) < 5);
}

}  // namespace
}  // namespace lakkos::test
