// Budgets charge discrete noise of variance V as continuous noise of variance V − 8. These cases
// hold that rule against exact sums and published bounds.

#include <lakkos/privacy/accountant.hpp>
#include <lakkos/privacy/detail/closeness.hpp>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <vector>

#include "oracle.hpp"
#include "reference.hpp"

namespace accountant_test {

namespace privacy = lakkos::privacy;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

namespace {

using Masses = std::vector<double>;

double charged_multiplier(double variance, double sensitivity) {
  return std::sqrt(variance - privacy::detail::rounding_variance) / sensitivity;
}

Masses sum_of_shares(double scale, int shares) {
  const int reach = static_cast<int>(14 * scale);
  Masses one;
  for (int x = -reach; x <= reach; ++x) one.push_back(std::exp(-0.5 * x * x / (scale * scale)));
  const double total = std::accumulate(one.begin(), one.end(), 0.0);
  for (double& mass : one) mass /= total;

  Masses sum = one;
  for (int share = 1; share < shares; ++share) {
    Masses next(sum.size() + one.size() - 1);
    for (std::size_t i = 0; i < sum.size(); ++i) {
      for (std::size_t j = 0; j < one.size(); ++j) next[i + j] += sum[i] * one[j];
    }
    sum = next;
  }
  return sum;
}

/// δ(ε), for the worse change, of integer noise on a sum to which a sampled unit adds `shift`.
double discrete_delta(const Masses& noise, std::size_t shift, double rate, double epsilon) {
  const double factor = std::exp(epsilon);
  double removal = 0;
  double addition = 0;
  for (std::size_t x = 0; x < noise.size() + shift; ++x) {
    const double without = x < noise.size() ? noise[x] : 0;
    const double with = (1 - rate) * without + rate * (x >= shift ? noise[x - shift] : 0);
    removal += std::max(with - factor * without, 0.0);
    addition += std::max(without - factor * with, 0.0);
  }
  return std::max(removal, addition);
}

/// ε at the orders of ref_distributed.csv, from one unsampled step's divergence. Sampling takes the
/// bound for any mechanism of Zhu and Wang (ICML 2019).
double generic_epsilon(const Row& row, const auto& divergence) {
  const Real q = row["q"];
  std::vector<double> orders = whole_orders(128);
  orders.push_back(256);
  double best = privacy::detail::unbounded;
  for (const double order : orders) {
    double one = divergence(order);
    if (q < 1) {
      Real moment = std::pow(1 - q, order - 1) * (1 + (order - 1) * q);
      for (int k = 2; k <= order; ++k) {
        moment += (k == 2 ? 1 : 3) * choose(order, k) * std::pow(q, k) *
                  std::pow(1 - q, order - k) * std::exp(Real(k - 1) * divergence(k));
      }
      one = double(std::log(moment) / (order - 1));
    }
    best = std::min(best, to_epsilon(row["steps"] * one, order, row["delta"]));
  }
  return best;
}

}  // namespace

TEST_CASE("the reference's discrete rows are reproduced, and cost no more than is charged") {
  int checked = 0;
  for (const Row& row : read_reference("ref_epsilon.csv")) {
    if (!row.discrete()) continue;
    CAPTURE(row.line);
    const Stage stage = row.stages().front();
    const double sensitivity = row["sensitivity"];
    const double scale = stage.noise_multiplier * sensitivity;

    // The loss depends on the steps' total. Rows with several steps have a scale of 8 or more, at
    // which the total is a discrete Gaussian to within 1e-270.
    const auto steps = double(stage.steps);
    const Masses total = sum_of_shares(scale * std::sqrt(steps), 1);
    const auto delta_at = [&](double epsilon) {
      return discrete_delta(total, std::size_t(steps * sensitivity), 1.0, epsilon);
    };
    CHECK(delta_at(row["eps_pld_upper"] + 1e-9) <= row["delta"]);
    CHECK(delta_at(row["eps_pld_lower"] - 1e-9) >= row["delta"]);

    if (scale >= privacy::detail::least_share_scale) {
      const Stage charged{charged_multiplier(scale * scale, sensitivity), 1, stage.steps};
      CHECK(delta_at(privacy::tight_epsilon(charged, row["delta"])) <= row["delta"]);
    } else if (scale >= 1) {
      CHECK(delta_at(privacy::tight_epsilon(stage, row["delta"])) > row["delta"]);
    }
    ++checked;
  }
  CHECK(checked == 6);
}

TEST_CASE("summed shares meet the charged epsilon, though not always that of their full variance") {
  int understated = 0;
  for (const double scale : {4.0, 4.7, 9.0}) {
    for (const int shares : {1, 2, 5}) {
      const Masses noise = sum_of_shares(scale, shares);
      const double variance = shares * scale * scale;
      for (const std::size_t shift : {1U, 3U, 10U}) {
        for (const double delta : {1e-2, 1e-5, 1e-12}) {
          CAPTURE(scale, shares, shift, delta);
          const double charged = charged_multiplier(variance, double(shift));
          CHECK(discrete_delta(noise, shift, 1, privacy::analytic_epsilon(charged, delta)) <=
                delta);
          const double naive =
              privacy::analytic_epsilon(std::sqrt(variance) / double(shift), delta);
          if (discrete_delta(noise, shift, 1, naive) > delta) ++understated;
        }
      }
      const double sampled = privacy::tight_epsilon({charged_multiplier(variance, 3), 0.05}, 1e-8);
      CHECK(discrete_delta(noise, 3, 0.05, sampled) <= 1e-8);
    }
  }
  CHECK(understated > 0);
}

TEST_CASE("the published bounds on shares are reproduced, and agree with what is charged") {
  const auto rows = read_reference("ref_distributed.csv");
  REQUIRE(rows.size() == 8);
  for (const Row& row : rows) {
    CAPTURE(row.line);
    const double scale = row["share_sigma_int"];
    const double honest = row["honest_ranks"];
    const double variance = honest * scale * scale;
    const double dim = row["dim"];
    const double l2 = row["l2_sens_int"];
    const double l1 = std::min(l2 * std::sqrt(dim), l2 * l2);

    // Kairouz, Liu and Steinke, arXiv 2102.06387.
    double tau = 0;
    for (int k = 1; k < honest; ++k) {
      tau += 10 * std::exp(-2 * std::pow(std::numbers::pi * scale, 2) * k / (k + 1));
    }
    CHECK_THAT(tau, WithinRel(row["tau"], 1e-10));
    const double published = generic_epsilon(row, [&](double order) {
      const double shift = l2 / std::sqrt(variance);
      const double by_l1 = shift * shift + 2 * tau * l1 / std::sqrt(variance) + tau * tau * dim;
      const double by_l2 = std::pow(shift + tau * std::sqrt(dim), 2);
      return std::min(order / 2 * shift * shift + tau * dim, order / 2 * std::min(by_l1, by_l2));
    });
    CHECK_THAT(published, WithinAbs(row["eps_ddgauss"], 1e-9));

    // Agarwal, Kairouz and Liu, arXiv 2110.04995.
    const double skellam = generic_epsilon(row, [&](double order) {
      return order * l2 * l2 / (2 * variance) +
             std::min(((2 * order - 1) * l2 * l2 + 6 * l1) / (4 * variance * variance),
                      3 * l1 / (2 * variance));
    });
    CHECK_THAT(skellam, WithinAbs(row["eps_skellam"], 1e-9));

    Stage stage{std::sqrt(variance) / l2, row["q"], std::int64_t(row["steps"])};
    const std::vector<double> orders = whole_orders(128);
    CHECK_THAT(privacy::renyi_epsilon(stage, row["delta"], orders).epsilon,
               WithinAbs(row["eps_continuous_rdp_same_orders"], 1e-9));

    if (scale < privacy::detail::least_share_scale) continue;
    stage.noise_multiplier = charged_multiplier(variance, l2);
    if (stage.sampling_rate == 1) {
      CHECK(privacy::renyi_epsilon(stage, row["delta"], orders).epsilon >= published);
    }
    CHECK(privacy::tight_epsilon(stage, row["delta"]) < published);
  }
}

}  // namespace accountant_test
