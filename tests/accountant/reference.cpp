#include <lakkos/privacy/accountant.hpp>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <map>
#include <string>

#include "oracle.hpp"
#include "reference.hpp"

namespace accountant_test {

namespace privacy = lakkos::privacy;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

TEST_CASE("the analytic noise matches the reference") {
  const auto rows = read_reference("ref_sigma.csv");
  REQUIRE(rows.size() == 8);
  for (const Row& row : rows) {
    CAPTURE(row.line);
    const double noise = privacy::analytic_noise({row["epsilon"], row["delta"]});
    CHECK_THAT(noise, WithinAbs(row["sigma_dp_accounting"], 1e-9));
    CHECK_THAT(noise, WithinAbs(row["sigma_mpmath_50_digits"], 1e-9));
    CHECK_THAT(privacy::solve_noise({row["epsilon"], row["delta"]}, 1), WithinRel(noise, 1e-12));
  }
}

TEST_CASE("the Renyi epsilon matches the reference, or the exact value where that is loose") {
  const std::map<std::string, double> by_mpmath{
      {"1.1:0.004266666666666667:14063", 2.59665552868092},
      {"0.7:0.004266666666666667:10547", 6.31838396504799},
      {"1:0.01:1000", 2.1013652716484},
      {"1:0.01:1", 0.95554914770317},
      {"0.6:0.001:10000", 3.99913050701119},
      {"1:0.5:10", 11.5371066688794},
      {"3:0.9:20", 6.77284627511503},
      {"1:0.01:500 2:0.05:200", 2.2838132540094},
      {"0.9:0.002:1000 1.5:0.02:300 20:1:10", 2.05349585873432}};
  const auto rows = read_reference("ref_epsilon.csv");
  REQUIRE(rows.size() == 32);
  for (const Row& row : rows) {
    CAPTURE(row.line);
    const auto stages = row.stages();
    const double delta = row["delta"];

    const double whole = privacy::renyi_epsilon(stages, delta, whole_orders(256)).epsilon;
    CHECK_THAT(whole, WithinAbs(row["eps_rdp_orders_2_256"], 1e-9));
    if (!row.discrete()) CHECK_THAT(whole, WithinAbs(row["eps_opacus_rdp_orders_2_256"], 1e-9));

    const privacy::RenyiBound bound = privacy::renyi_epsilon(stages, delta);
    CHECK(bound.order == row["best_order"]);
    const auto exact = by_mpmath.find(row.cells.at("stages_sigma:q:steps"));
    if (exact == by_mpmath.end()) {
      CHECK_THAT(bound.epsilon, WithinAbs(row["eps_rdp_default_orders"], 1e-9));
      continue;
    }

    const auto by_series = [&](bool with_signs) {
      double sum = 0;
      for (const Stage& stage : stages) {
        sum += double(stage.steps) * series_divergence(stage, bound.order, with_signs);
      }
      return to_epsilon(sum, bound.order, delta);
    };
    CHECK_THAT(bound.epsilon, WithinAbs(exact->second, 1e-10));
    CHECK_THAT(bound.epsilon, WithinAbs(by_series(true), 1e-10));
    CHECK_THAT(row["eps_rdp_default_orders"], WithinAbs(by_series(false), 1e-9));
    CHECK(bound.epsilon < row["eps_rdp_default_orders"]);
  }
}

TEST_CASE("the tight epsilon lies between the reference's bounds") {
  const auto rows = read_reference("ref_epsilon.csv");
  REQUIRE(rows.size() == 32);
  for (const Row& row : rows) {
    if (row.discrete()) continue;
    CAPTURE(row.line);
    const double epsilon = privacy::tight_epsilon(row.stages(), row["delta"]);
    CHECK(epsilon >= row["eps_pld_lower"]);
    CHECK(epsilon <= row["eps_pld_upper"] * 1.0001);
    CHECK(epsilon >= row["eps_pld_upper"] * 0.999);
    if (row.has("eps_exact")) CHECK_THAT(epsilon, WithinAbs(row["eps_exact"], 1e-9));
  }
}

TEST_CASE("the analytic epsilon is just above mpmath's, far from usual settings") {
  struct Known {
    double noise, delta, epsilon;
  };
  for (const Known known : {Known{0.01, 1e-300, 8703.8589583007436},
                            {1e6, 1e-300, 3.6574312514248889e-5},
                            {1e6, 1e-9, 2.7178059287972228e-6},
                            {0.001, 0.5, 499999.00000033331},
                            {19, 1e-12, 0.33426977249815286},
                            {21, 1e-12, 0.30159977332829997},
                            {0.1, 0.999, 17.909662857984827}}) {
    CAPTURE(known.noise, known.delta);
    const double epsilon = privacy::analytic_epsilon(known.noise, known.delta);
    CHECK(epsilon >= known.epsilon);
    CHECK_THAT(epsilon, WithinRel(known.epsilon, 1e-11));
  }
}

TEST_CASE("the Renyi divergence is just above mpmath's, far from usual settings") {
  struct Known {
    double noise, rate, order, divergence;
  };
  for (const Known known : {Known{1, 1e-9, 2.5, 2.14785228847603e-18},
                            {1e6, 0.5, 1.1, 1.37500000000021e-13},
                            {0.2, 1e-9, 1.5, 5.17639227433901e-10},
                            {0.1, 0.999, 1.01, 50.4553129646505},
                            {30, 0.3, 700.5, 0.0421620180971359}}) {
    CAPTURE(known.noise, known.rate, known.order);
    const double divergence = privacy::renyi_divergence({known.noise, known.rate}, known.order);
    CHECK(divergence >= known.divergence);
    CHECK_THAT(divergence, WithinRel(known.divergence, 1e-11));
  }
}

}  // namespace accountant_test
