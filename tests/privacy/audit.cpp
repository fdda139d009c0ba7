// An attack on the real reducer. Rank 0 puts a canary record in each coordinate, or not, by a coin.
// The last rank guesses the coins, and its success gives a lower bound on epsilon.
#include "privacy/fixtures.hpp"

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "privacy/rows.hpp"
#include "support/statistics.hpp"

namespace lakkos::test {
namespace {

constexpr std::size_t canaries = 200;
constexpr int releases = 100;
constexpr double claimed_multiplier = 1.8;
constexpr double audited_delta = 1e-5;

struct Evidence {
  std::vector<int> coins;
  std::vector<double> totals;
  std::vector<double> own_noise;  // of the attacker, if it is not rank 0
};

Evidence gather_evidence(Ranks& ranks, double noise_multiplier) {
  const Native exec;
  const int colluders = ranks.size > 1 ? 1 : 0;
  RecordSum<Native> reducer(exec, ranks.comm, canaries, privacy::Unit::record,
                            privacy::Threat::shares(colluders), ranks.ample(),
                            {1, noise_multiplier, 1, canaries});
  const auto total = to_view<Native>(std::vector<double>(canaries));
  std::mt19937 random(8);
  Evidence seen;
  Tapped::listening = true;
  for (int release = 0; release < releases; ++release) {
    std::vector<double> rows(canaries * canaries);
    for (std::size_t i = 0; i < canaries; ++i) {
      rows[i * canaries + i] = seen.coins.emplace_back(random() % 2);
    }
    const Kokkos::RangePolicy<Native> range(exec, 0, ranks.rank == 0 ? canaries : 0);
    privacy::parallel_reduce("canaries", range, Rows<Native>{to_view<Native>(rows)}, reducer,
                             total);
    for (const double value : to_vector(total)) seen.totals.push_back(value);
    for (const std::uint32_t word : std::span(Tapped::last_sent).last(canaries)) {
      seen.own_noise.push_back(colluders * static_cast<std::int32_t>(word) *
                               reducer.calibration().step);
    }
  }
  Tapped::listening = false;
  return seen;
}

/// What an attack that is right so often proves, if the privacy curve is a Gaussian's. The rate is
/// first lowered by Hoeffding's bound, so that this is too high at most once in 10,000.
double proven_epsilon(double right, double guesses) {
  const double rate = right / guesses - std::sqrt(std::log(1e4) / (2 * guesses));
  double shift = 0;
  while (normal_cdf((shift + 1e-3) / 2) <= rate) shift += 1e-3;
  return shift > 0 ? privacy::analytic_epsilon(1 / shift, audited_delta) : 0;
}

/// The best of three attacks, on every rank.
double audited_epsilon(Ranks& ranks, double noise_multiplier = claimed_multiplier) {
  const Evidence seen = gather_evidence(ranks, noise_multiplier);
  std::array<double, 3> right{};
  for (std::size_t i = canaries; i < seen.coins.size(); ++i) {
    const std::size_t before = i - canaries;
    const std::array<double, 3> estimates{
        seen.totals[i] - seen.own_noise[i],                          // take off what it knows
        seen.totals[i] - ranks.size * seen.own_noise[i],             // suppose all ranks drew alike
        seen.totals[i] - seen.totals[before] + seen.coins[before]};  // suppose the noise repeats
    for (std::size_t attack = 0; attack < 3; ++attack) {
      right[attack] += (estimates[attack] > 0.5) == (seen.coins[i] == 1) ? 1 : 0;
    }
  }
  const double epsilon = proven_epsilon(std::ranges::max(right), (releases - 1.0) * canaries);
  return all_gather(Native{}, ranks.comm, std::vector{epsilon}).back();
}

TEST_CASE("an audit comes near the claimed epsilon, and exceeds it under each fault") {
  Ranks ranks;
  const double claimed = privacy::analytic_epsilon(claimed_multiplier, audited_delta);
  const double audited = audited_epsilon(ranks);
  CHECK(audited <= claimed);
  CHECK(audited >= 0.7 * claimed);

  const double halved = audited_epsilon(ranks, claimed_multiplier / std::sqrt(2.0));
  CHECK(halved > 1.15 * claimed);

  Breakable::stalled = true;
  const double reused = audited_epsilon(ranks);
  Breakable::stalled = false;
  CHECK(reused > 5 * claimed);

  Breakable::seed(1);
  const double equal_keys = audited_epsilon(ranks);
  CHECK((equal_keys > 5 * claimed) == (ranks.size > 1));
  SUCCEED("claimed " << claimed << ", audited " << audited << ", halved variance " << halved
                     << ", reused noise " << reused << ", equal keys " << equal_keys);
}

/// How far from uniform the wire's words are, less the word before and less those of the last call.
template <class Call>
double wire_misfit(std::size_t size, const Call& call) {
  Tapped::listening = true;
  call();
  const std::vector<std::uint32_t> earlier = Tapped::last_sent;
  call();
  Tapped::listening = false;
  const std::vector<std::uint32_t>& sent = Tapped::last_sent;
  REQUIRE(sent.size() >= size);
  std::vector<double> counts(16);
  for (std::size_t i = sent.size() - size + 1; i < sent.size(); ++i) {
    ++counts[(sent[i] - sent[i - 1]) >> 28];
    ++counts[(sent[i] - earlier[i]) >> 28];
  }
  return fit_score(counts, std::vector<double>(16, static_cast<double>(size - 1) / 8));
}

TEST_CASE("a masked plan sends uniform words, even if the wire forges its chunk") {
  Ranks ranks;
  const Native exec;
  const auto values = to_view<Native>(std::vector<double>(512));
  for (const privacy::Threat& threat : ranks.threats()) {
    const bool hidden = threat.model() == privacy::Threat::Model::masked && ranks.size > 1;
    for (const std::int64_t chunk : {0, 1, 515}) {
      Tapped::forged_chunk = chunk;
      Sum<Native> sum(exec, ranks.comm, 512, threat, ranks.ample(), {1, 1});
      Tapped::forged_chunk.reset();
      CHECK((wire_misfit(512, [&] { sum(exec, values); }) < 6) == hidden);
    }
    RecordSum<Native> reducer(exec, ranks.comm, 512, privacy::Unit::record, threat, ranks.ample(),
                              {1, 1, 1, 10});
    const auto reduce = [&] {
      privacy::parallel_reduce("none", Kokkos::RangePolicy<Native>(exec, 0, 0), Rows<Native>{},
                               reducer, values);
    };
    CHECK((wire_misfit(512, reduce) < 6) == hidden);
  }
}

TEST_CASE("the tests of a sum's noise catch each fault") {
  Ranks ranks;
  const Native exec;
  const auto two_sums = [&](double noise_multiplier) {
    Sum<Native> sum(exec, ranks.comm, 4000, privacy::Threat::shares(0), ranks.ample(),
                    {1, noise_multiplier});
    std::array<std::vector<float>, 2> totals;
    for (auto& total : totals) {
      const auto values = to_view<Native>(std::vector<float>(4000));
      sum(exec, values);
      total = to_vector(values);
    }
    return totals;
  };
  CHECK(std::abs(variance_score(two_sums(1)[0], 1)) < 5);
  CHECK(variance_score(two_sums(std::sqrt(0.5))[0], 1) < -15);

  Breakable::stalled = true;
  const auto repeated = two_sums(1);
  Breakable::stalled = false;
  CHECK(correlation_score(repeated[0], repeated[1]) > 15);

  Breakable::seed(1);
  CHECK((variance_score(two_sums(1)[0], 1) > 15) == (ranks.size > 1));
}

}  // namespace
}  // namespace lakkos::test
