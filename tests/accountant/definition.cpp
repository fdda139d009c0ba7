#include <lakkos/privacy/accountant.hpp>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cstdint>

#include "draws.hpp"
#include "oracle.hpp"

namespace accountant_test {

namespace privacy = lakkos::privacy;
namespace detail = privacy::detail;
using Catch::Matchers::WithinRel;

TEST_CASE("the Renyi divergence is the binomial sum, and the series at fractional orders") {
  Draws draw(1);
  for (int trial = 0; trial < 60; ++trial) {
    const Stage stage{draw(0.3, 1e3), draw(1e-9, 1)};
    const int whole = static_cast<int>(draw(2, 40));
    CAPTURE(stage.noise_multiplier, stage.sampling_rate, whole);
    const double divergence = privacy::renyi_divergence(stage, whole);
    CHECK(divergence >= binomial_divergence(stage, whole));
    CHECK_THAT(divergence, WithinRel(binomial_divergence(stage, whole), 1e-11));
  }
  for (int trial = 0; trial < 20; ++trial) {
    const Stage stage{draw(0.3, 3), draw(1e-3, 0.3)};
    const double order = draw(1.5, 12);
    CAPTURE(stage.noise_multiplier, stage.sampling_rate, order);
    CHECK_THAT(privacy::renyi_divergence(stage, order),
               WithinRel(series_divergence(stage, order, true), 1e-9));
  }
}

TEST_CASE("one sampled release is bounded tightly, at any delta") {
  Draws draw(2);
  for (int trial = 0; trial < 20; ++trial) {
    const Stage stage{draw(0.05, 100), draw(1e-6, 1)};
    const double delta = trial % 2 == 0 ? draw(1e-15, 1e-9) : draw(1e-300, 1e-15);
    CAPTURE(stage.noise_multiplier, stage.sampling_rate, delta);
    const double epsilon = privacy::tight_epsilon(stage, delta);
    CHECK(one_step_delta(stage, epsilon, true) <= delta);
    CHECK(one_step_delta(stage, epsilon, false) <= delta);
    CHECK(one_step_delta(stage, epsilon * 0.996, true) > delta);
  }
}

TEST_CASE("two different releases match direct integration, for each change") {
  Draws draw(3);
  for (int trial = 0; trial < 8; ++trial) {
    const std::array stages{Stage{draw(0.5, 4), draw(0.01, 1)},
                            Stage{draw(0.5, 4), trial % 4 == 0 ? 1 : draw(0.01, 1)}};
    for (const bool removal : {true, false}) {
      // Near its greatest loss, an addition's δ has a corner that the oracle's rule would blur.
      const double delta = removal ? draw(1e-40, 1e-4) : draw(1e-5, 1e-4);
      CAPTURE(trial, removal, delta);
      const auto losses = detail::compose_all(
          detail::gather_releases(stages),
          removal ? detail::Change::removal : detail::Change::addition,
          delta * detail::certainty * detail::tail_share, detail::fine_resolution);
      const double epsilon = detail::epsilon_at(losses, delta);
      CHECK(two_step_delta(stages[0], stages[1], epsilon, removal) <= delta);
      CHECK(two_step_delta(stages[0], stages[1], epsilon * 0.998, removal) > delta);
    }
  }
}

TEST_CASE("many sampled releases match an inverse Laplace transform") {
  struct Setting {
    Stage stage;
    double delta;
  };
  for (const auto& setting : {Setting{{2, 0.1, 200}, 1e-5},
                              {{2, 0.1, 200}, 1e-18},
                              {{4, 0.01, 10000}, 1e-12},
                              {{10, 0.01, 1000000}, 1e-100}}) {
    CAPTURE(setting.stage.steps, setting.delta);
    const double epsilon = privacy::tight_epsilon(setting.stage, setting.delta);
    const double order = privacy::renyi_epsilon(setting.stage, setting.delta).order;
    const double log_delta = std::log(setting.delta);
    const double period = (25 - log_delta) / (order - 1);
    CHECK(log_delta_by_inversion(setting.stage, epsilon, order, period) <= log_delta);
    CHECK(log_delta_by_inversion(setting.stage, epsilon * 0.998, order, period) > log_delta);
  }
}

TEST_CASE("a billion composed Gaussians stay just above their closed form") {
  for (const std::int64_t steps : {1000, 1'000'000'007}) {
    const double noise = std::sqrt(double(steps));
    const double allowance = 1e-300 * detail::certainty * detail::tail_share / double(steps);
    const auto losses = detail::repeat(detail::release_losses(1 / noise, 1, detail::Change::removal,
                                                              allowance, detail::fine_resolution),
                                       steps);
    for (const double delta : {0.1, 1e-5, 1e-12, 1e-50, 1e-300}) {
      CAPTURE(steps, delta);
      const double exact = privacy::analytic_epsilon(1, delta);
      CHECK(detail::epsilon_at(losses, delta) >= exact);
      CHECK(detail::epsilon_at(losses, delta) <= exact * 1.003);
    }
  }
}

TEST_CASE("a release keeps its probability under both data sets, well within its slack") {
  Draws draw(4);
  for (int trial = 0; trial < 20; ++trial) {
    const double shift = draw(1e-6, 10);
    const double rate = draw(1e-9, 1);
    const auto change = trial % 2 == 0 ? detail::Change::removal : detail::Change::addition;
    CAPTURE(shift, rate, trial);
    const auto losses = detail::release_losses(shift, rate, change, 1e-100 * detail::certainty, 64);
    Real own = 0;
    Real neighbour = 0;
    for (const detail::LossBand& band : losses.bands) {
      band.for_each([&](Real loss, Real mass) {
        own += mass / detail::certainty;
        neighbour += mass / detail::certainty * std::exp(-loss);
      });
    }
    CHECK(std::abs(own - 1) < losses.slack / 20);
    CHECK(std::abs(neighbour - 1) < losses.slack / 20);
  }
}

}  // namespace accountant_test
