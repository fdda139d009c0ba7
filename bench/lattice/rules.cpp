// The other selection rules, and a batch against a loop over lone lattices.

#include <fmt/core.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <lakkos/screening.hpp>
#include <string>
#include <vector>

#include "lattice/baselines.hpp"
#include "lattice/inputs.hpp"
#include "lattice/sections.hpp"
#include "support/timing.hpp"

namespace lakkos::bench {

namespace {

template <class Belief, class Rule>
void time_rule(Report& report, const std::string& name, const Belief& belief, const Rule& rule,
               screening::Limits limits = {}) {
  const Exec exec;
  const auto times = interleave(
      3, {{[&] { streaming_pass(exec, belief); }}, {[&] { select(exec, belief, rule, limits); }}});
  report.add(name + "_ms", times[1].milliseconds());
  report.add(name + "_passes", times[1].over(times[0]));
}

/// One stage of screening, on a batch and on each of its lattices in turn.
void time_stage(const Settings& settings, Report& report, int subjects, std::size_t count) {
  using screening::Outcome;
  const Exec exec;
  const screening::Information rule{pcr};
  std::vector<std::vector<std::vector<double>>> all;
  std::vector<lattice::Factored<double>> lone;
  lone.reserve(count);
  for (std::size_t l = 0; l < count; ++l) {
    lone.emplace_back(exec, all.emplace_back(risks(subjects, 2, l)));
  }
  lattice::Batch<lattice::Factored<double>> beliefs(exec, all);

  const Kokkos::View<lattice::Mask*> pools("lakkos::bench::pools", count);
  const Kokkos::View<Outcome**> outcomes("lakkos::bench::outcomes", count, 2);
  const Kokkos::View<lattice::Status*> statuses("lakkos::bench::statuses", count);
  const Kokkos::View<double***> out("lakkos::bench::marginals", count, subjects, 2);
  Kokkos::deep_copy(outcomes, Outcome::positive);
  std::vector<lattice::Mask> lone_pools(count);

  const auto together = [&] {
    select(exec, beliefs, rule, pools);
    observe(exec, beliefs, pcr, pools, outcomes, statuses);
    marginals(exec, beliefs, out);
  };
  const auto in_turn = [&] {
    for (std::size_t l = 0; l < count; ++l) {
      lone_pools[l] = select(exec, lone[l], rule).pool;
      observe(exec, lone[l], pcr, lone_pools[l], {Outcome::positive, Outcome::positive});
      marginals(exec, lone[l], Kokkos::subview(out, l, Kokkos::ALL, Kokkos::ALL));
    }
  };
  const auto times = interleave(settings.rounds, {{together}, {in_turn}});
  const auto chosen = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, pools);
  require_agreement(std::equal(lone_pools.begin(), lone_pools.end(), chosen.data()),
                    "the batch's pools and the loop's");

  const std::string name = fmt::format("batch_of_{}_by_{}", count, subjects);
  report.add(name + "_ms", times[0].milliseconds());
  report.add(name + "_speedup_over_loop", times[1].over(times[0]));
}

}  // namespace

void rules(const Settings& settings, Report& report) {
  const Exec exec;
  const int n = settings.subjects;
  report.heading(fmt::format("Other rules, on lattices of 2^{} weights in all", n));
  {
    const auto belief = posterior(exec, n);
    time_rule(report, "halving_pools_of_8", belief, screening::Halving{}, {.max_pool_size = 8});
    time_rule(report, "information", belief, screening::Information{pcr});
    time_rule(report, "information_diluted", belief, screening::Information{screening::Dilution{}});
    time_rule(report, "look_ahead_3", belief, screening::LookAhead{.pools = 3});
  }
  const lattice::Factored<double> factored(exec, risks(n - 1, 2));
  time_rule(report, "factored_balanced", factored, screening::Balanced{});
  time_rule(report, "factored_information", factored, screening::Information{pcr});
  const lattice::Product<double> product(exec, risks(n / 2, 2));
  time_rule(report, "product_balanced", product, screening::Balanced{});
  time_rule(report, "product_information", product, screening::Information{pcr});
}

void batch(const Settings& settings, Report& report) {
  report.heading("Select, observe and marginals, on lattices by subjects, with two attributes");
  time_stage(settings, report, 8, 4096);
  time_stage(settings, report, 12, 4096);
  time_stage(settings, report, 16, 256);
}

}  // namespace lakkos::bench
