// What `select` and `observe` promise besides their answers: failures, launches and allocations.

#include <lakkos/screening.hpp>

#include <Kokkos_Core.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "refusal.hpp"
#include "support/spaces.hpp"

namespace lakkos::test {
namespace {

using lattice::Mask;
using lattice::Status;
using screening::Assay;
using screening::Dilution;
using screening::Information;
using screening::Outcome;

using BooleanBatch = lattice::Batch<lattice::Boolean<>>;

constexpr Assay flawless{.sensitivity = 1, .specificity = 1};

/// What a Kokkos tool sees during a call.
struct ToolLog {
  static inline std::vector<std::string> kernels;
  static inline std::vector<std::string> allocations;

  template <class Call>
  static void record(const Call& call) {
    namespace tools = Kokkos::Tools::Experimental;
    kernels.clear();
    allocations.clear();
    const auto on_kernel = [](const char* label, std::uint32_t, std::uint64_t*) {
      kernels.emplace_back(label);
    };
    const auto before = tools::get_callbacks();
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    tools::set_allocate_data_callback([](Kokkos::Tools::SpaceHandle, const char* label, const void*,
                                         std::uint64_t) { allocations.emplace_back(label); });
    call();
    tools::set_callbacks(before);
  }
};

}  // namespace

TEST_CASE("Observing applies Bayes' rule and returns the evidence", "[observe]") {
  using Catch::Matchers::WithinRel;
  const Native exec;
  lattice::Boolean<> belief(exec, {0.1, 0.2, 0.3});
  const Assay assay{.sensitivity = 0.9, .specificity = 0.95};

  const double evidence = 0.72 * 0.05 + 0.28 * 0.9;
  CHECK_THAT(screening::observe(exec, belief, assay, 0b011, Outcome::positive),
             WithinRel(evidence, 1e-14));
  const auto marginals = lattice::marginals(exec, belief);
  CHECK_THAT(marginals(0), WithinRel(0.1 * 0.9 / evidence, 1e-14));
  CHECK_THAT(marginals(2), WithinRel(0.3, 1e-14));
}

TEST_CASE("Each attribute is observed through its own channel", "[observe]") {
  const Native exec;
  lattice::Factored<> belief(exec, std::vector<std::vector<double>>{{0.1, 0.2}});
  const screening::Multiplex assay{flawless, Assay{.sensitivity = 0.5, .specificity = 1}};
  CHECK_THAT(screening::observe(exec, belief, assay, 1, {Outcome::positive, Outcome::negative}),
             Catch::Matchers::WithinRel(0.1 * (0.8 + 0.2 * 0.5), 1e-14));
}

TEST_CASE("An impossible result changes nothing", "[observe]") {
  const Native exec;
  lattice::Factored<> belief(exec, std::vector<std::vector<double>>{{0.1, 0.0}, {0.2, 0.3}});
  const auto before = to_vector(belief.weights());
  CHECK_THROWS_AS(
      screening::observe(exec, belief, flawless, 0b01, {Outcome::positive, Outcome::positive}),
      lattice::ImpossibleResult);
  CHECK(to_vector(belief.weights()) == before);
}

TEST_CASE("Each lattice of a batch has its own status", "[observe]") {
  const Native exec;
  BooleanBatch beliefs(exec, std::vector(5, std::vector{0.0, 0.5}));
  const auto pools = to_view<Native>(std::vector<Mask>{0b10, 0b01, 0, 0b100, 0b10});
  std::vector results(5, Outcome::positive);
  results.back() = Outcome{7};
  const auto outcomes = to_view<Native>(results);
  const auto statuses = to_view<Native>(std::vector(5, Status::underflow));
  auto expected = to_vector(beliefs.weights());

  screening::observe(exec, beliefs, flawless, pools, outcomes, statuses);
  CHECK(to_vector(statuses) ==
        std::vector{Status::ok, Status::impossible, Status::ok, Status::invalid, Status::invalid});
  expected[0b00] = 0;
  expected[0b10] = 1;
  CHECK(to_vector(beliefs.weights()) == expected);
}

TEST_CASE("A pool beyond the limits is invalid", "[observe]") {
  const Native exec;
  BooleanBatch beliefs(exec, std::vector(3, std::vector{0.1, 0.2, 0.3}));
  const auto pools = to_view<Native>(std::vector<Mask>{0b001, 0b011, 0b100});
  const auto outcomes = to_view<Native>(std::vector(3, Outcome::positive));
  const auto statuses = to_view<Native>(std::vector(3, Status::underflow));
  screening::observe(exec, beliefs, flawless, pools, outcomes, statuses,
                     {.max_pool_size = 1, .unavailable = 0b100});
  CHECK(to_vector(statuses) == std::vector{Status::ok, Status::invalid, Status::invalid});
}

TEST_CASE("A wrong observation is refused", "[observe]") {
  const Native exec;
  lattice::Boolean<> belief(exec, {0.1, 0.2});
  const auto before = to_vector(belief.weights());
  const auto observe = [&](const auto& assay, Mask pool = 0b11) {
    screening::observe(exec, belief, assay, pool, Outcome::positive);
  };
  CHECK_REFUSED("the pool is empty", observe(Assay{}, 0));
  CHECK_REFUSED("the pool names subject 2, but the lattice has 2 subjects, counted from 0",
                observe(Assay{}, 0b101));
  CHECK_REFUSED("the sensitivity is 1.5, not from 0 to 1", observe(Assay{.sensitivity = 1.5}));
  CHECK_REFUSED("the specificity is -1, not from 0 to 1", observe(Dilution{.specificity = -1}));
  CHECK_REFUSED("the dilution is -0.5, not 0 or more", observe(Dilution{.dilution = -0.5}));
  CHECK_REFUSED(
      "the assay gives 2 for 2 positives in a pool of 2 (attribute 0), not a probability from 0 to "
      "1",
      observe([](int /*size*/, int positives) { return 1.0 * positives; }));
  CHECK_REFUSED("the assay tests 2 attributes, but the subjects have 1",
                observe(screening::Multiplex{Assay{}, Assay{}}));
  CHECK_REFUSED("the multiplex assay has no channel for attribute 0",
                observe(screening::Multiplex{screening::Multiplex::Channel()}));
  CHECK_REFUSED(
      "a test needs an outcome for each of 1 attributes, but has 2",
      screening::observe(exec, belief, Assay{}, 1, {Outcome::positive, Outcome::negative}));
  CHECK_REFUSED("an outcome is neither negative nor positive",
                screening::observe(exec, belief, Assay{}, 1, Outcome{2}));
  CHECK(to_vector(belief.weights()) == before);
}

TEST_CASE("A wrong selection is refused", "[select]") {
  const Native exec;
  const lattice::Factored<> two(exec, std::vector(3, std::vector{0.1, 0.2}));
  CHECK_REFUSED("max_pool_size is 0, not 1 or more",
                screening::select(exec, two, screening::Halving{}, {.max_pool_size = 0}));
  CHECK_REFUSED(
      "the unavailable set names subject 3, but the lattice has 3 subjects, counted from 0",
      screening::select(exec, two, screening::Halving{}, {.unavailable = 0b1000}));
  CHECK_REFUSED("Halving is for one attribute, but this lattice has 2: use Balanced or Information",
                screening::select(exec, two, screening::Halving{}));
  CHECK_REFUSED(
      "LookAhead is for one attribute, but this lattice has 2: use Balanced or Information",
      screening::select(exec, two, screening::LookAhead{}));
  CHECK_REFUSED("LookAhead picks 1 to 8 pools, not 0",
                screening::select(exec, two, screening::LookAhead{.pools = 0}));
  CHECK_REFUSED("LookAhead picks 1 to 8 pools, not 9",
                screening::select(exec, two, screening::LookAhead{.pools = 9}));
  CHECK_REFUSED("the assay tests 1 attributes, but the subjects have 2",
                screening::select(exec, two, Information{screening::Multiplex{Assay{}}}));

  const lattice::Product<> joint(exec, std::vector(3, std::vector{0.1, 0.2}));
  CHECK_REFUSED("Information with dilution needs a Boolean or Factored lattice, not a Product",
                screening::select(exec, joint, Information{Dilution{}}));
  const lattice::Product<> wide(exec, std::vector(1, std::vector(9, 0.1)));
  CHECK_REFUSED("selection on a Product takes up to 8 attributes, not 9",
                screening::select(exec, wide, Information{Assay{}}));
}

TEST_CASE("A dilution of zero is no dilution, even on a Product", "[select]") {
  const Native exec;
  const lattice::Product<> joint(exec, std::vector(8, std::vector{0.1, 0.2}));
  for (const double sensitivity : {0.8, 0.9, 0.95, 0.99}) {
    const Dilution undiluted{.sensitivity = sensitivity, .dilution = 0};
    CHECK(screening::select(exec, joint, Information{undiluted}).score ==
          screening::select(exec, joint, Information{Assay{.sensitivity = sensitivity}}).score);
  }
}

TEST_CASE("A batch refuses Views of the wrong size", "[select][observe]") {
  const Native exec;
  BooleanBatch beliefs(exec, std::vector(3, std::vector{0.1, 0.2}));
  const Kokkos::View<Mask*> pools("pools", 3);
  const Kokkos::View<Mask*> too_few("too few", 2);
  const Kokkos::View<Outcome*> outcomes("outcomes", 3);
  const Kokkos::View<Status*> statuses("statuses", 3);
  CHECK_REFUSED("the View of pools needs extents (lattices = 3, picks = 2), not (3)",
                screening::select(exec, beliefs, screening::LookAhead{}, pools));
  CHECK_REFUSED("the View of unavailable subjects needs extents (lattices = 3), not (2)",
                screening::select(exec, beliefs, screening::Halving{}, too_few, pools));
  CHECK_REFUSED("the View of pools needs extents (lattices = 3), not (2)",
                screening::observe(exec, beliefs, Assay{}, too_few, outcomes, statuses));
  CHECK_REFUSED("the View of outcomes needs extents (lattices = 3, attributes = 1), not (3, 2)",
                screening::observe(exec, beliefs, Assay{}, pools,
                                   Kokkos::View<Outcome**>("outcomes", 3, 2), statuses));
  CHECK_REFUSED("the View of statuses needs extents (lattices = 3), not (4)",
                screening::observe(exec, beliefs, Assay{}, pools, outcomes,
                                   Kokkos::View<Status*>("statuses", 4)));
}

TEST_CASE("A batch advances in one launch a step, without allocating", "[tools]") {
  const Native exec;
  BooleanBatch beliefs(exec, std::vector(20, std::vector(9, 0.1)));
  const Kokkos::View<Mask*> pools("pools", 20);
  const Kokkos::View<Mask**> picks("picks", 20, 2);
  const Kokkos::View<Outcome*> outcomes("outcomes", 20);
  const Kokkos::View<Status*> statuses("statuses", 20);
  const auto advance = [&] {
    screening::select(exec, beliefs, screening::LookAhead{.pools = 2}, picks);
    screening::select(exec, beliefs, screening::Halving{}, pools);
    screening::select(exec, beliefs, Information{Assay{}}, pools);
    screening::select(exec, beliefs, Information{Dilution{}}, pools);
    screening::observe(exec, beliefs, Dilution{}, pools, outcomes, statuses);
  };
  advance();
  ToolLog::record(advance);

  std::vector<std::string> expected(5, "lakkos::screening::select");
  expected.emplace_back("lakkos::screening::observe");
  CHECK(ToolLog::kernels == expected);
  CHECK(ToolLog::allocations.empty());
}

TEST_CASE("A lone lattice labels its work, and allocates only at first", "[tools]") {
  const Native exec;
  lattice::Boolean<> belief(exec, std::vector(16, 0.05));
  const auto advance = [&] {
    screening::select(exec, belief, screening::LookAhead{.pools = 3});
    screening::select(exec, belief, Information{Dilution{}});
    const auto choice = screening::select(exec, belief, Information{Assay{}});
    screening::observe(exec, belief, Assay{}, choice.pool, Outcome::positive);
  };
  ToolLog::record(advance);
  CHECK_FALSE(ToolLog::allocations.empty());
  for (const std::string& label : ToolLog::allocations) {
    CAPTURE(label);
    CHECK((label.starts_with("lakkos::") || label.starts_with("Kokkos::")));  // the teams' scratch
  }

  ToolLog::record(advance);
  CHECK(ToolLog::allocations.empty());
  CHECK_FALSE(ToolLog::kernels.empty());
  for (const std::string& label : ToolLog::kernels) CHECK(label.starts_with("lakkos::"));
}

}  // namespace lakkos::test
