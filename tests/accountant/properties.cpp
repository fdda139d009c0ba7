#include <lakkos/privacy/accountant.hpp>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdint>
#include <limits>
#include <vector>

#include "draws.hpp"
#include "oracle.hpp"

namespace accountant_test {

namespace privacy = lakkos::privacy;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

namespace {

void check_monotone(Draws& draw) {
  const Stage stage{draw(0.5, 10), draw(1e-3, 0.5), std::int64_t(draw(1, 1e4))};
  const auto [z, q, steps] = stage;
  const double delta = draw(1e-14, 1e-5);
  CAPTURE(stage.noise_multiplier, stage.sampling_rate, stage.steps, delta);
  const double tight = privacy::tight_epsilon(stage, delta);
  const double renyi = privacy::renyi_epsilon(stage, delta).epsilon;
  CHECK(tight <= renyi);
  for (const Stage& worse :
       {Stage{z / 1.01, q, steps}, {z, q * 1.01, steps}, {z, q, steps + steps / 50 + 1}}) {
    CHECK(privacy::tight_epsilon(worse, delta) > tight);
    CHECK(privacy::renyi_epsilon(worse, delta).epsilon > renyi);
  }
  CHECK(privacy::tight_epsilon(stage, delta * 0.9) > tight);
}

void check_round_trip(privacy::Guarantee wanted, std::int64_t steps, double rate) {
  CAPTURE(wanted.epsilon, wanted.delta, steps, rate);
  const double noise = privacy::solve_noise(wanted, steps, rate);
  CHECK(privacy::tight_epsilon({noise, rate, steps}, wanted.delta) <= wanted.epsilon);
  const double less = noise * (rate == 1 ? 1 - 1e-11 : 0.999);
  CHECK(privacy::tight_epsilon({less, rate, steps}, wanted.delta) > wanted.epsilon);
}

void check_ordered(const Stage& stage, double delta) {
  CAPTURE(stage.noise_multiplier, stage.sampling_rate, stage.steps, delta);
  const double tight = privacy::tight_epsilon(stage, delta);
  CHECK(tight >= 0);
  CHECK(tight <= privacy::renyi_epsilon(stage, delta).epsilon);
  CHECK(tight <= privacy::tight_epsilon({stage.noise_multiplier, 1, stage.steps}, delta));
  // The oracle resolves neither a tiny shift nor e^ε beyond a long double.
  if (stage.noise_multiplier <= 1e6 && stage.sampling_rate >= 1e-9 && tight > 1e-9 && tight < 1e4) {
    CHECK(one_step_delta(stage, tight, true) <= delta);
  }
}

template <class Call>
void check_refused(const char* cause, const Call& call) {
  CHECK_THROWS_AS(call(), lakkos::InvalidArgument);
  CHECK_THROWS_WITH(call(), ContainsSubstring(cause));
}

}  // namespace

TEST_CASE("epsilon grows with the rate and the steps, and falls with the noise and delta") {
  Draws draw(5);
  for (int trial = 0; trial < 4; ++trial) check_monotone(draw);
}

TEST_CASE("solved noise meets its guarantee, and less does not") {
  Draws draw(6);
  for (int trial = 0; trial < 100; ++trial) {
    const privacy::Guarantee wanted{draw(1e-3, 1e3), draw(1e-300, 1e-5)};
    check_round_trip(wanted, std::int64_t(draw(1, 1e12)), 1.0);
    CHECK_THAT(privacy::analytic_epsilon(privacy::analytic_noise(wanted), wanted.delta),
               WithinRel(wanted.epsilon, 1e-11));
  }
  check_round_trip({3, 1e-5}, 1000, 0.01);
  check_round_trip({400, 1e-12}, 4, 0.5);
}

TEST_CASE("stages may be split, reordered or empty") {
  const Stage a{1, 0.02, 64};
  const Stage b{2, 0.1, 8};
  const Stage idle{1e-9, 0.5, 0};
  const double both = privacy::tight_epsilon(std::array{a, b}, 1e-6);
  CHECK(privacy::tight_epsilon(std::array{Stage{2, 0.1, 3}, idle, a, Stage{2, 0.1, 5}}, 1e-6) ==
        both);

  std::vector<Stage> almost_alike;
  almost_alike.reserve(7);
  for (int i = 0; i < 7; ++i) almost_alike.push_back({2 + i * 1e-9, 0.1, 1});
  CHECK_THAT(privacy::tight_epsilon(almost_alike, 1e-6),
             WithinRel(privacy::tight_epsilon({2, 0.1, 7}, 1e-6), 1e-4));

  CHECK(privacy::tight_epsilon(idle, 1e-6) == 0);
  CHECK(privacy::tight_epsilon(std::vector<Stage>{}, 1e-6) == 0);
  CHECK(privacy::renyi_epsilon(idle, 1e-6).epsilon == 0);
  CHECK(privacy::tight_epsilon(std::array{idle, Stage{3}}, 1e-6) ==
        privacy::analytic_epsilon(3, 1e-6));
}

TEST_CASE("a share alone gives little privacy") {
  const double noise = privacy::analytic_noise({1, 1e-5});
  CHECK_THAT(privacy::analytic_epsilon(noise / 8, 1e-5), WithinAbs(10.9, 0.05));
  CHECK_THAT(privacy::analytic_epsilon(noise / std::sqrt(8192), 1e-5), WithinAbs(397, 0.5));
}

TEST_CASE("extreme settings keep the bounds in order") {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  check_ordered({0.01, 0.5, 1'000'000'000}, 1e-300);
  check_ordered({1, 1e-9, 1'000'000'000}, 1e-12);
  check_ordered({1e6, 1e-9, 1}, 1e-300);
  check_ordered({1, 1 - 0x1p-53, 3}, 5e-324);
  check_ordered({1e300, 5e-324, 2}, 5e-324);
  check_ordered({1e-3, 0.5, 10}, 1e-5);
  check_ordered({1, 0.5, most}, 1 - 0x1p-53);
  CHECK(std::isinf(privacy::tight_epsilon({5e-324, 0.5}, 1e-5)));

  // With so little noise the loss is 5,000 for each step that samples the unit, give or take 100.
  // Of 1,000 steps, 26 or more do so with a chance of 1.6e-5, and 27 or more with 5.6e-6.
  CHECK_THAT(privacy::tight_epsilon({0.01, 0.01, 1000}, 1e-5), WithinRel(26 * 5000.0, 0.01));
}

TEST_CASE("the properties hold over many settings", "[full]") {
  Draws draw(7);
  for (int trial = 0; trial < 40; ++trial) {
    check_monotone(draw);
    check_round_trip({draw(0.05, 500), draw(1e-30, 1e-6)}, std::int64_t(draw(1, 1e7)),
                     draw(1e-5, 1));
  }
  for (int trial = 0; trial < 150; ++trial) {
    check_ordered({draw(1e-3, 1e7), draw(1e-12, 1), std::int64_t(draw(1, 1e13))}, draw(1e-320, 1));
    check_ordered({draw(1e-3, 10), draw(1e-3, 1), std::int64_t(draw(1, 1e13))}, draw(1e-3, 1));
    check_ordered({draw(1e-100, 1e300), draw(1e-320, 1), std::int64_t(draw(1, 1e4))},
                  draw(1e-320, 1));
  }
}

TEST_CASE("bad input is refused with its cause") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double inf = std::numeric_limits<double>::infinity();
  for (const double bad : {0.0, -1.0, nan, inf}) {
    CAPTURE(bad);
    check_refused("noise multiplier", [=] { return privacy::analytic_epsilon(bad, 1e-5); });
    check_refused("noise multiplier", [=] { return privacy::tight_epsilon(Stage{bad}, 1e-5); });
    check_refused("epsilon", [=] { return privacy::analytic_noise({bad, 1e-5}); });
    check_refused("epsilon", [=] { return privacy::solve_noise({bad, 1e-5}, 1); });
    check_refused("sampling rate", [=] { return privacy::renyi_epsilon({1, bad}, 1e-5); });
    check_refused("sampling rate", [=] { return privacy::solve_noise({1, 1e-5}, 1, bad); });
    check_refused("delta", [=] { return privacy::tight_epsilon(Stage{1}, bad); });
    check_refused("order", [=] { return privacy::renyi_divergence({1}, bad + 1); });
  }
  check_refused("below 1", [] { return privacy::renyi_epsilon(Stage{1}, 1); });
  check_refused("at most 1", [] { return privacy::tight_epsilon({1, 1.5}, 1e-5); });
  check_refused("steps", [] { return privacy::tight_epsilon({1, 1, -1}, 1e-5); });
  check_refused("steps", [] { return privacy::solve_noise({1, 1e-5}, 0); });
  check_refused("order", [] { return privacy::renyi_epsilon(Stage{1}, 1e-5, {}); });
  check_refused("ever sampled", [] { return privacy::solve_noise({1, 1e-5}, 10, 1e-7); });
  check_refused("below 1e300", [] { return privacy::solve_noise({1e-305, 1e-320}, 1); });
}

}  // namespace accountant_test
