// Every rule against its definition.

#include <lakkos/screening.hpp>

#include <Kokkos_Core.hpp>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <type_traits>
#include <vector>

#include "closed_forms.hpp"
#include "plain_rules.hpp"
#include "scenario.hpp"
#include "support/spaces.hpp"

namespace lakkos::test {
namespace {

using screening::Assay;
using screening::Dilution;
using screening::Information;
using screening::Limits;

template <class ExecType, class ScalarType>
struct RulesOn {
  using Exec = ExecType;
  using Scalar = ScalarType;
  using Boolean = lattice::Boolean<Scalar, typename Exec::memory_space>;
  using Product = lattice::Product<Scalar, typename Exec::memory_space>;
  using Factored = lattice::Factored<Scalar, typename Exec::memory_space>;
};

using NativeDoubleRules = RulesOn<Native, double>;
using NativeFloatRules = RulesOn<Native, float>;
using LockstepDoubleRules = RulesOn<Lockstep, double>;
using LockstepFloatRules = RulesOn<Lockstep, float>;

/// A user's rule: clear many subjects at once, but never pool three, or the first two alone.
struct ClearMost {
  KOKKOS_FUNCTION double operator()(const screening::Candidate& candidate) const {
    if (candidate.size == 3) return Kokkos::Experimental::infinity_v<double>;
    if (candidate.pool == 0b11) return Kokkos::Experimental::quiet_NaN_v<double>;
    double cleared = 0;
    for (int k = 0; k < candidate.attributes; ++k) cleared += candidate.all_negative[k] / (k + 1);
    return -cleared * candidate.size / 8;
  }
};

double worse_in_large_pools(int size, int positives) {
  return positives > 0 ? 0.99 - 0.02 * size : 0.005 * size;
}

double saturating(int attribute, int size, int positives) {
  return 0.02 + 0.9 * positives / (positives + 0.1 * (attribute + 1) * size);
}

/// Calls `check(rule)` with every rule for one pool that applies.
template <class Check>
void for_each_rule(int attributes, bool with_dilution, const Check& check) {
  std::vector<screening::Multiplex::Channel> channels;
  channels.reserve(attributes);
  for (int k = 0; k < attributes; ++k) channels.emplace_back(Assay{1 - 0.1 * k, 0.8 + 0.05 * k});

  if (attributes == 1) check("halving", screening::Halving{});
  check("balanced", screening::Balanced{});
  check("flat", Information{Assay{.sensitivity = 0.9, .specificity = 0.97}});
  check("multiplex", Information{screening::Multiplex(channels)});
  check("by size", Information{worse_in_large_pools});
  check("user's cost", ClearMost{});
  if (!with_dilution) return;
  check("dilution", Information{Dilution{.dilution = 0.2}});
  check("user's assay", Information{saturating});
}

template <class Rule>
std::vector<double> plain_costs(const PlainLattice& plain, const Rule& rule, Limits limits) {
  return scan_pools(plain.subjects, limits,
                    [&](Mask pool) { return plain_cost(plain, rule, pool); });
}

std::vector<double> costs_after(const PlainLattice& plain, std::vector<Mask> picks, Limits limits) {
  picks.push_back(0);
  return scan_pools(plain.subjects, limits, [&](Mask pool) {
    picks.back() = pool;
    return plain_imbalance(plain, picks);
  });
}

template <class Belief>
constexpr bool takes_dilution = Belief::kind != lattice::Kind::product;

template <class Belief, class Exec>
void check_rules(const Exec& exec, int attributes, int most_subjects, double odds) {
  using Scalar = typename Belief::scalar_type;
  std::mt19937_64 random(attributes);
  for (int round = attributes > 1 ? 2 : 0; round / 2 <= most_subjects; ++round) {
    const int subjects = round / 2;
    const Scenario scenario(random, subjects, attributes, odds);
    const auto belief = play<Belief>(exec, scenario);
    for_each_rule(attributes, takes_dilution<Belief>, [&](const char* name, const auto& rule) {
      const Limits limits = round % 2 == 0 ? Limits{} : random_limits(random, subjects);
      CAPTURE(name, subjects, attributes, limits.max_pool_size, limits.unavailable);
      check_choice<Scalar>(plain_costs(scenario.plain, rule, limits), rule,
                           screening::select(exec, belief, rule, limits));
    });
    if (attributes > 1) continue;

    const screening::LookAhead rule{.pools = 1 + (round + 3) % screening::LookAhead::max_pools};
    const Limits limits = random_limits(random, subjects);
    std::vector<Mask> picks;
    for (const auto choice : screening::select(exec, belief, rule, limits)) {
      CAPTURE(subjects, picks, limits.max_pool_size, limits.unavailable);
      check_choice<Scalar>(costs_after(scenario.plain, picks, limits), rule, choice);
      picks.push_back(choice.pool);
    }
    REQUIRE(std::ssize(picks) == rule.pools);
  }
}

template <class Each, class Exec>
void check_batch_rules(const Exec& exec, int attributes, int most_subjects, double odds) {
  using Scalar = typename Each::scalar_type;
  using Space = typename Exec::memory_space;
  std::mt19937_64 random(attributes);
  for (int subjects = 1; subjects <= most_subjects; ++subjects) {
    const int count = subjects == 2 ? 1 : 4;
    const Limits shared = random_limits(random, subjects);
    std::vector<Scenario> scenarios;
    std::vector<Mask> missing;
    for (int l = 0; l < count; ++l) {
      scenarios.emplace_back(random, subjects, attributes, odds);
      missing.push_back(l == 1 ? ~Mask{0} : random_limits(random, subjects).unavailable);
    }
    const auto beliefs = play<lattice::Batch<Each>>(exec, scenarios);
    const auto unavailable = to_view<Exec>(missing);
    const auto limits = [&](int l) {
      return Limits{shared.max_pool_size, shared.unavailable | missing[l]};
    };

    for_each_rule(attributes, takes_dilution<Each>, [&](const char* name, const auto& rule) {
      const auto pools = to_view<Exec>(std::vector(count, ~Mask{0}));
      screening::select(exec, beliefs, rule, unavailable, pools, shared);
      const auto chosen = to_vector(pools);
      for (int l = 0; l < count; ++l) {
        CAPTURE(name, subjects, attributes, l);
        check_pool<Scalar>(plain_costs(scenarios[l].plain, rule, limits(l)), chosen[l]);
      }
    });
    if (attributes > 1) continue;

    const Kokkos::View<Mask**, Kokkos::LayoutLeft, Space> pools("pools", count, 3);
    screening::select(exec, beliefs, screening::LookAhead{3}, unavailable, pools, shared);
    const auto chosen = to_vector(pools);
    for (int l = 0; l < count; ++l) {
      std::vector<Mask> picks;
      for (int pick = 0; pick < 3; ++pick) {
        CAPTURE(subjects, l, pick);
        const Mask pool = chosen[3 * l + pick];
        check_pool<Scalar>(costs_after(scenarios[l].plain, picks, limits(l)), pool);
        picks.push_back(pool);
      }
    }
  }
}

template <class Belief, class Exec, class Rule>
Mask check_closed_form(const Exec& exec, const RiskTable& risks, const Rule& rule,
                       Limits limits = {}) {
  CAPTURE(risks.size(), limits.max_pool_size, limits.unavailable);
  const ClosedForms forms(risks);
  const auto choice = screening::select(exec, at_risks<Belief>(exec, risks), rule, limits);
  check_choice<typename Belief::scalar_type>(
      scan_pools(static_cast<int>(risks.size()), limits,
                 [&](Mask pool) { return forms.cost(rule, pool); }),
      rule, choice);
  return choice.pool;
}

/// With equal risks only a pool's size matters, so the first subjects must be the ones chosen.
template <class Belief, class Exec>
void check_ties(const Exec& exec, int subjects) {
  const auto is_lowest = [](Mask pool) { return pool != 0 && (pool & (pool + 1)) == 0; };
  for (const double risk : {0.07, 0.13, 0.3}) {
    CAPTURE(risk);
    const RiskTable risks(subjects, {risk});
    const auto belief = at_risks<Belief>(exec, risks);
    CHECK(is_lowest(check_closed_form<Belief>(exec, risks, screening::Halving{})));
    CHECK(is_lowest(screening::select(exec, belief, Information{Assay{}}).pool));
    CHECK(is_lowest(screening::select(exec, belief, Information{Dilution{}}).pool));
    CHECK(screening::select(exec, belief, screening::Halving{}, {2, 0b101}).pool == 0b1010);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("Every rule meets its definition on households", "[rules]", NativeDoubleRules,
                   LockstepFloatRules) {
  check_rules<typename TestType::Boolean>(typename TestType::Exec(), 1, 8, 4.0);
}

TEMPLATE_TEST_CASE("Every rule meets its definition on co-infections", "[rules]", NativeDoubleRules,
                   LockstepFloatRules) {
  const typename TestType::Exec exec;
  check_rules<typename TestType::Product>(exec, 1, 6, 4.0);
  check_rules<typename TestType::Product>(exec, 2, 5, 5.0);
  check_rules<typename TestType::Product>(exec, 3, 3, 5.0);
}

TEMPLATE_TEST_CASE("Every rule meets its definition on a factored lattice", "[rules]",
                   NativeDoubleRules, LockstepFloatRules) {
  const typename TestType::Exec exec;
  check_rules<typename TestType::Factored>(exec, 1, 4, 1.0);
  check_rules<typename TestType::Factored>(exec, 2, 5, 1.0);
  check_rules<typename TestType::Factored>(exec, 4, 2, 1.0);
}

TEMPLATE_TEST_CASE("Every rule meets its definition in a batch", "[rules]", NativeDoubleRules,
                   LockstepFloatRules) {
  const typename TestType::Exec exec;
  check_batch_rules<typename TestType::Boolean>(exec, 1, 7, 4.0);
  check_batch_rules<typename TestType::Product>(exec, 2, 4, 5.0);
  check_batch_rules<typename TestType::Factored>(exec, 2, 5, 1.0);
}

TEMPLATE_TEST_CASE("Halving is exact across many blocks", "[rules]", NativeDoubleRules,
                   NativeFloatRules) {
  using Belief = typename TestType::Boolean;
  std::mt19937_64 random(1);
  for (const int subjects : {15, 18, 21}) {
    const RiskTable risks = risks_below(random, 0.2, subjects, 1);
    check_closed_form<Belief>(Native(), risks, screening::Halving{});
    check_closed_form<Belief>(Native(), risks, screening::Halving{},
                              {5, Mask{1} << (subjects - 1) | 0b100'0000'0010});
  }
}

TEST_CASE("The other rules are exact across many blocks", "[rules]") {
  using Factored = NativeDoubleRules::Factored;
  const Native exec;
  std::mt19937_64 random(2);
  const RiskTable two = risks_below(random, 0.2, 16, 2);
  const RiskTable fewer = risks_below(random, 0.2, 11, 2);
  for (const Limits limits : {Limits{}, Limits{4, 0b100'0000'0100}}) {
    check_closed_form<Factored>(exec, two, screening::Balanced{}, limits);
    check_closed_form<Factored>(exec, two, Information{Assay{}}, limits);
    check_closed_form<Factored>(exec, two, Information{Dilution{}}, limits);
    check_closed_form<NativeDoubleRules::Product>(exec, fewer, screening::Balanced{}, limits);
  }

  const RiskTable one = risks_below(random, 0.2, 17, 1);
  const ClosedForms forms(one);
  const screening::LookAhead rule{.pools = 2};
  const auto picks = screening::select(exec, Factored(exec, one), rule);
  check_choice<double>(
      scan_pools(17, {}, [&](Mask pool) { return forms.imbalance(picks[0].pool, pool); }), rule,
      picks[1]);
}

TEST_CASE("Teams take dilution through its middle steps", "[rules]") {
  std::mt19937_64 random(3);
  check_closed_form<LockstepFloatRules::Boolean>(Lockstep(), risks_below(random, 0.2, 16, 1),
                                                 Information{Dilution{}}, {6, 0b1'0000'0000'0001});
}

TEMPLATE_TEST_CASE("A tie goes to the lowest pool", "[rules]", NativeDoubleRules,
                   LockstepDoubleRules, LockstepFloatRules) {
  const typename TestType::Exec exec;
  check_ties<typename TestType::Boolean>(exec, 7);
  check_ties<typename TestType::Boolean>(exec,
                                         std::is_same_v<TestType, NativeDoubleRules> ? 16 : 11);
}

#ifdef KOKKOS_ENABLE_OPENMP
TEST_CASE("A tie goes to the lowest pool on one thread", "[rules]") {
  check_ties<lattice::Boolean<double, Kokkos::HostSpace>>(Kokkos::OpenMP(1), 16);
}
#endif

TEST_CASE("With nobody available, every rule gives the empty pool", "[rules]") {
  const Native exec;
  for (const int subjects : {3, 16}) {
    const NativeDoubleRules::Boolean belief(exec, std::vector(subjects, 0.1));
    const Limits nobody{.unavailable = (Mask{1} << subjects) - 1};
    for_each_rule(1, true, [&](const char* name, const auto& rule) {
      CAPTURE(name, subjects);
      const auto choice = screening::select(exec, belief, rule, nobody);
      CHECK(choice.pool == 0);
      CHECK(choice.score == 0);
    });
  }
}

}  // namespace lakkos::test
