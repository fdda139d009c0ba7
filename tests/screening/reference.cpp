// The results of other programs. reference/README.md describes the files.

#include <lakkos/io/table.hpp>
#include <lakkos/screening.hpp>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cstddef>
#include <sstream>
#include <string>
#include <vector>

#include "plain_rules.hpp"
#include "scenario.hpp"
#include "support/spaces.hpp"

namespace lakkos::test {
namespace {

auto as_printed(double value) { return Catch::Matchers::WithinAbs(value, 2e-12); }

RiskTable reference_risks(int subjects, int attributes) {
  constexpr std::array all{.031, .058, .094, .127, .163, .212, .044, .076, .019, .108, .141, .187};
  RiskTable risks(subjects);
  for (int bit = 0; bit < subjects * attributes; ++bit) {
    risks[bit % subjects].push_back(all.at(bit));
  }
  return risks;
}

struct ReferenceStep {
  screening::Choice choice;
  double runner_up;
  Mask tested;
  Mask result;
  std::string marginals;
};

struct Trajectory {
  int subjects;
  int attributes;
  screening::Dilution assay;
  std::vector<ReferenceStep> steps{};
};

std::vector<Trajectory> read_trajectories() {
  const auto table = io::read_table(LAKKOS_SCREENING_REFERENCE "/ref_trajectories.csv");
  std::vector<Trajectory> trajectories;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto whole = [&](const char* name) {
      return static_cast<int>(table.column(name).integer(row));
    };
    if (whole("step") == 0) {
      const bool flat = table.column("assay").text(row) == "flat";
      trajectories.push_back({whole("subjects"), whole("attributes"),
                              flat ? screening::Dilution{.dilution = 0} : screening::Dilution{}});
      continue;
    }
    trajectories.back().steps.push_back(
        {{static_cast<Mask>(whole("chosen_pool")), table.column("score").number(row)},
         table.column("runner_up_score").number(row),
         static_cast<Mask>(whole("tested_pool")),
         static_cast<Mask>(whole("result_positive_mask")),
         std::string(table.column("p_positive").text(row))});
  }
  REQUIRE(trajectories.size() == 6);
  return trajectories;
}

/// `marginals` go by subject and then attribute, and the file's the other way round.
void check_reference_marginals(const double* marginals, const Trajectory& trajectory,
                               const ReferenceStep& step) {
  std::istringstream text(step.marginals);
  for (int k = 0; k < trajectory.attributes; ++k) {
    for (int i = 0; i < trajectory.subjects; ++i) {
      double expected = -1;
      text >> expected;
      CHECK_THAT(marginals[i * trajectory.attributes + k], as_printed(expected));
    }
  }
}

/// Balanced partitioning of independent attributes, barred from one pool: it finds the runner-up.
struct BalancedWithout {
  Mask barred;

  KOKKOS_FUNCTION double operator()(const screening::Candidate& candidate) const {
    const int cells = 1 << candidate.attributes;
    double distance = 0;
    for (int pattern = 0; pattern < cells; ++pattern) {
      double cell = 1;
      for (int k = 0; k < candidate.attributes; ++k) {
        cell *= (pattern >> k & 1) != 0 ? 1 - candidate.all_negative[k] : candidate.all_negative[k];
      }
      distance += Kokkos::fabs(cell - 1.0 / cells);
    }
    return candidate.pool == barred ? Kokkos::Experimental::infinity_v<double> : distance;
  }
};

template <class Belief>
void follow(const Trajectory& trajectory, Belief belief) {
  const Native exec;
  for (const ReferenceStep& step : trajectory.steps) {
    CAPTURE(trajectory.subjects, trajectory.attributes, step.choice.pool);
    const auto choice = screening::select(exec, belief, screening::Balanced{});
    CHECK(choice.pool == step.choice.pool);
    CHECK_THAT(choice.score, as_printed(step.choice.score));
    if constexpr (Belief::factored) {
      CHECK_THAT(screening::select(exec, belief, BalancedWithout{choice.pool}).score,
                 as_printed(step.runner_up));
    }
    screening::observe(exec, belief, trajectory.assay, step.tested,
                       outcomes_of(step.result, trajectory.attributes));
    check_reference_marginals(lattice::marginals(exec, belief).data(), trajectory, step);
  }
}

}  // namespace

TEST_CASE("The published trajectories are reproduced on each lattice", "[reference]") {
  const Native exec;
  for (const Trajectory& trajectory : read_trajectories()) {
    const auto risks = reference_risks(trajectory.subjects, trajectory.attributes);
    follow(trajectory, lattice::Product<>(exec, risks));
    follow(trajectory, lattice::Factored<>(exec, risks));
    if (trajectory.attributes == 1) follow(trajectory, at_risks<lattice::Boolean<>>(exec, risks));
  }
}

TEST_CASE("The published trajectories are reproduced in a batch", "[reference]") {
  const Native exec;
  constexpr int copies = 3;
  for (const Trajectory& trajectory : read_trajectories()) {
    const int subjects = trajectory.subjects;
    const int attributes = trajectory.attributes;
    lattice::Batch<lattice::Factored<>> beliefs(
        exec, std::vector(copies, reference_risks(subjects, attributes)));
    const Kokkos::View<Mask*> pools("pools", copies);
    const Kokkos::View<screening::Outcome**> outcomes("outcomes", copies, attributes);
    const Kokkos::View<lattice::Status*> statuses("statuses", copies);
    const Kokkos::View<double***> marginals("marginals", copies, subjects, attributes);

    for (const ReferenceStep& step : trajectory.steps) {
      screening::select(exec, beliefs, screening::Balanced{}, pools);
      REQUIRE(to_vector(pools) == std::vector(copies, step.tested));

      const auto results = Kokkos::create_mirror(outcomes);
      for (int l = 0; l < copies; ++l) {
        for (int k = 0; k < attributes; ++k) {
          results(l, k) = outcomes_of(step.result, attributes)[k];
        }
      }
      Kokkos::deep_copy(outcomes, results);
      screening::observe(exec, beliefs, trajectory.assay, pools, outcomes, statuses);
      lattice::marginals(exec, beliefs, marginals);
      const auto all = to_vector(marginals);
      for (std::size_t l = 0; l < copies; ++l) {
        check_reference_marginals(&all[l * subjects * attributes], trajectory, step);
      }
    }
  }
}

TEST_CASE("The reference look-ahead picks are reproduced", "[reference]") {
  const Native exec;
  const auto table = io::read_table(LAKKOS_SCREENING_REFERENCE "/ref_lookahead.csv");
  REQUIRE(table.rows() == 6);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    CAPTURE(row);
    const auto subjects = static_cast<int>(table.column("subjects").integer(row));
    const auto risks = reference_risks(subjects, 1);
    const screening::LookAhead rule{.pools = static_cast<int>(table.column("pick").integer(row))};
    const auto picks = screening::select(exec, lattice::Factored<>(exec, risks), rule);
    CHECK(picks.back().pool == static_cast<Mask>(table.column("pool").integer(row)));
    CHECK_THAT(picks.back().score, as_printed(table.column("score").number(row)));

    // The runner-up ties the plain definition, which the other tests trust, to the same file.
    const PlainLattice plain(risks);
    std::vector<Mask> pools(picks.size());
    for (std::size_t j = 0; j < picks.size(); ++j) pools[j] = picks[j].pool;
    auto costs = scan_pools(subjects, {}, [&](Mask pool) {
      pools.back() = pool;
      return plain_imbalance(plain, pools);
    });
    std::sort(costs.begin(), costs.end());
    CHECK_THAT(costs[1], as_printed(table.column("runner_up_score").number(row)));
  }
}

}  // namespace lakkos::test
