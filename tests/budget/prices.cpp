#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "releases.hpp"

namespace lakkos::test {
namespace {

constexpr long double kept_delta = 1 - 0x1p-20L;

/// The exact delta of `steps` Gaussian releases without sampling (Balle and Wang, 2018).
long double gaussian_delta(long double epsilon, long double noise, long double steps) {
  const auto below = [](long double x) { return std::erfc(-x / std::sqrt(2.0L)) / 2; };
  const long double mu = std::sqrt(steps) / noise;
  return below(mu / 2 - epsilon / mu) - std::exp(epsilon) * below(-mu / 2 - epsilon / mu);
}

long double divergence_within(const Terms& terms, long double order) {
  return terms.epsilon - std::log(1 - 1 / order) +
         std::log(terms.delta * kept_delta * order) / (order - 1);
}

/// The divergence of a sampled Gaussian at a whole order, by the binomial theorem.
long double binomial_divergence(long double noise, long double rate, int order) {
  long double excess = 0;
  long double choices = 1;
  for (int k = 0; k <= order; ++k) {
    excess += choices * std::pow(rate, k) * std::pow(1 - rate, order - k) *
              std::expm1(k * (k - 1) / (2 * noise * noise));
    choices *= static_cast<long double>(order - k) / (k + 1);
  }
  return std::log1p(excess) / (order - 1);
}

double log_uniform(std::mt19937& random, double least, double most) {
  return least * std::pow(most / least, static_cast<double>(random()) * 0x1p-32);
}

}  // namespace

TEST_CASE("the noise of a schedule keeps its terms, and 0.1% less would not") {
  std::mt19937 random(1);
  for (int n = 0; n < 10; ++n) {
    const TemporaryFolder folder;
    const Terms terms{.epsilon = log_uniform(random, 0.1, 20),
                      .delta = log_uniform(random, 1e-10, 1e-3),
                      .steps = static_cast<std::int64_t>(log_uniform(random, 1, 1e6))};
    CAPTURE(terms.epsilon, terms.delta, terms.steps);
    const double noise = Budget::create(folder / "b", terms).noise_multiplier();
    CHECK(gaussian_delta(terms.epsilon, noise, terms.steps) <= terms.delta * kept_delta);
    CHECK(gaussian_delta(terms.epsilon, 0.999 * noise, terms.steps) > terms.delta);
    CHECK(Budget::open(folder / "b").noise_multiplier() == noise);
    CHECK(Budget::open(folder / "b").terms() == terms);
  }
}

TEST_CASE("a step is any release with enough noise and a low enough rate") {
  const TemporaryFolder folder;
  const auto budget =
      Budget::create(folder / "b", {.epsilon = 1, .delta = 1e-5, .steps = 7, .sampling_rate = 0.5});
  const double noise = budget.noise_multiplier();
  CHECK(privacy::tight_epsilon(privacy::Stage{noise, 0.5, 7}, 1e-5) <= 1);
  CHECK(privacy::tight_epsilon(privacy::Stage{0.99 * noise, 0.5, 7}, 1e-5) > 1);

  CHECK_THROWS_WITH(Meter(budget, {std::nextafter(noise, 0.0), 0.5}),
                    ContainsSubstring("steps need at least " + lakkos::detail::message(noise)));
  CHECK_THROWS_WITH(Meter(budget, {10 * noise, 0.51}), ContainsSubstring("allow at most 0.5"));
  charge(Meter(budget, {std::stod(lakkos::detail::message(noise)), 0.5}), 2);
  charge(Meter(budget, {10 * noise, 0.01}), 2);
  CHECK(drain(step_meter(budget)) == 3);
  CHECK_THROWS_WITH(step_meter(budget).charge(), ContainsSubstring("none of its 7 steps is left"));
}

TEST_CASE("the epsilon spent bounds that of the steps taken, closely") {
  const TemporaryFolder folder;
  const auto budget = Budget::create(folder / "b", hundred_steps);
  CHECK(budget.epsilon_spent() == 0);
  for (int steps = 25; steps <= 100; steps += 25) {
    charge(step_meter(budget), 25);
    CHECK(gaussian_delta(budget.epsilon_spent(), budget.noise_multiplier(), steps) <= 1e-5);
    CHECK(gaussian_delta(0.999 * budget.epsilon_spent(), budget.noise_multiplier(), steps) > 1e-5);
  }
  CHECK(budget.epsilon_spent() <= 3);
}

TEST_CASE("a filter pays for all the releases that fit, and never for one more") {
  std::mt19937 random(2);
  for (int n = 0; n < 100; ++n) {
    const TemporaryFolder folder;
    const int order = 4 + static_cast<int>(random() % 28);
    const Terms terms{.epsilon = log_uniform(random, 5, 20),
                      .delta = 1e-6,
                      .renyi_order = static_cast<double>(order)};
    const Release release{log_uniform(random, 2, 1e4), n % 2 ? 1 : log_uniform(random, 1e-4, 1)};
    CAPTURE(order, terms.epsilon, release.noise_multiplier, release.sampling_rate);
    const long double fit =
        divergence_within(terms, order) /
        binomial_divergence(release.noise_multiplier, release.sampling_rate, order);
    const auto calls = Meter(Budget::create(folder / "b", terms), release).calls_left();
    CHECK(calls <= fit);
    if (fit < 1e9) CHECK(calls > 0.9999 * fit - 1);
  }
}

TEST_CASE("a filter stops releases of any mixture at its epsilon") {
  const TemporaryFolder folder;
  const Terms terms{.epsilon = 3, .delta = 1e-5, .renyi_order = 8, .block_share = 0.1};
  const auto budget = Budget::create(folder / "b", terms);
  const long double allowed = divergence_within(terms, 8);
  std::mt19937 random(3);
  long double sum = 0;
  for (int n = 0; n < 1000; ++n) {
    const Release release{log_uniform(random, 2, 100), n % 2 ? 1 : 0.2};
    const auto cost = binomial_divergence(release.noise_multiplier, release.sampling_rate, 8);
    if (sum + cost > allowed) {
      REQUIRE_THROWS_WITH(Meter(budget, release).charge(), ContainsSubstring("past epsilon 3"));
      continue;
    }
    Meter(budget, release).charge();
    sum += cost;
    const long double excess = budget.epsilon_spent() - (3 - allowed + sum);
    REQUIRE((excess >= 0 && excess < 1e-6));
  }
  CHECK(sum > 0.999 * allowed);
  CHECK(budget.noise_multiplier() == 0);
  CHECK(Meter(budget, {1e-200}).calls_left() == 0);
}

TEST_CASE("a filter without an order takes the best, and keeps it") {
  for (const double epsilon : {0.01, 1.0, 50.0}) {
    const TemporaryFolder folder;
    const Terms terms{.epsilon = epsilon, .delta = 1e-5};
    const double chosen = Budget::create(folder / "b", terms).terms().renyi_order;
    long double best = 0;
    for (int n = 1; n < 9000; ++n) {
      const double order = std::exp(n / 1000.0);
      best = std::max(best, divergence_within(terms, order) / order);
    }
    CHECK(divergence_within(terms, chosen) / chosen > 0.9999 * best);
    CHECK(Budget::open(folder / "b").terms().renyi_order == chosen);
  }
}

TEST_CASE("draws are limited by their share of delta, across runs") {
  const TemporaryFolder folder;
  const double allowed = 1e-5 * 0x1p-20 * 0x1p160 / (1 + std::pow(std::numbers::e, 3));
  const auto costly = [&](const Budget& budget) {
    return step_meter(budget, Unit::record, allowed / 5.001);
  };
  charge(costly(Budget::create(folder / "b", hundred_steps)), 2);
  const auto budget = Budget::open(folder / "b");
  CHECK(costly(budget).calls_left() == 3);
  costly(budget).charge();
  CHECK(costly(after_a_crash(folder / "b")).calls_left() == 2);
  CHECK(drain(costly(budget)) == 2);
  CHECK_THROWS_WITH(costly(budget).charge(), ContainsSubstring("has run out of draws"));
  CHECK(step_meter(budget, Unit::record, 1e300).calls_left() == 0);
  CHECK(drain(step_meter(budget)) == 95);
}

TEST_CASE("bad terms are refused with their cause, and make no file") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const TemporaryFolder folder;
  const auto refuses = [&](const Terms& terms, const char* cause) {
    CHECK_THROWS_AS(Budget::create(folder / "b", terms), InvalidArgument);
    CHECK_THROWS_WITH(Budget::create(folder / "b", terms), ContainsSubstring(cause));
  };
  for (const double bad : {0.0, -1.0, nan}) refuses({bad, 1e-5}, "epsilon is");
  for (const double bad : {100.0, infinity}) refuses({bad, 1e-5}, "lower epsilon");
  for (const double bad : {0.0, 1.0, nan}) refuses({1, bad}, "delta is");
  refuses({1, 1e-5, -1}, "steps are -1");
  for (const double bad : {0.0, 1.5, nan}) refuses({1, 1e-5, 1, bad}, "sampling rate is");
  for (const double bad : {1.0, -2.0, infinity, nan}) refuses({1, 1e-5, 0, 1, bad}, "order is");
  refuses({1, 1e-5, 10, 1, 8}, "give one of them");
  refuses({1, 1e-5, 0, 1, 2}, "alone takes an epsilon of 10.1");
  refuses({1e-6, 1e-12}, "alone takes");
  for (const double bad : {-0.1, 1.1, nan}) refuses({1, 1e-5, 0, 1, 0, bad}, "block share is");
  CHECK(folder.entries() == 0);

  const auto budget = Budget::create(folder / "b", {1, 1e-5});
  for (const double bad : {0.0, -1.0, infinity, nan}) {
    CHECK_THROWS_WITH(Meter(budget, {bad}), ContainsSubstring("noise multiplier is"));
    CHECK_THROWS_WITH(Meter(budget, {1, bad}), ContainsSubstring("sampling rate is"));
  }
  CHECK_THROWS_WITH(Meter(budget, {1, 1, Unit::rank, nan}), ContainsSubstring("draws"));
}

}  // namespace lakkos::test
