// One Boolean lattice: halving, updates and marginals against their baselines and limits.

#include <fmt/core.h>
#include <sys/resource.h>

#include <Kokkos_Core.hpp>
#include <cmath>
#include <lakkos/screening.hpp>
#include <optional>
#include <vector>

#include "lattice/baselines.hpp"
#include "lattice/inputs.hpp"
#include "lattice/sections.hpp"
#include "support/timing.hpp"

namespace lakkos::bench {

namespace {

/// Alternates its outcomes, so that many calls leave the posterior much as it was.
void update_again(const Exec& exec, lattice::Boolean<double>& belief) {
  static bool positive = false;
  positive = !positive;
  observe(exec, belief, pcr, spread_pool(belief.subjects(), 2),
          positive ? screening::Outcome::positive : screening::Outcome::negative);
}

/// The baselines get the same kind of memory as lakkos, huge pages included.
Kokkos::View<double*> scratch_for(const Exec& exec, const lattice::Boolean<double>& belief) {
  return lakkos::detail::allocate<double, Exec::memory_space>(exec, "lakkos::bench::scratch",
                                                              static_cast<double>(belief.states()));
}

/// Pools may differ only if they tie, as the baselines have no tolerance.
bool same_choice(const Exec& exec, const Weights& negative, lattice::Mask ours,
                 lattice::Mask theirs) {
  const auto everyone = negative.size() - 1;
  const auto at = [&](lattice::Mask pool) {
    double weight = 0;
    Kokkos::deep_copy(exec, weight, Kokkos::subview(negative, everyone ^ pool));
    exec.fence();
    return weight;
  };
  const auto score = [&](lattice::Mask pool) { return std::fabs(2 * at(pool) / at(0) - 1); };
  return ours == theirs || (ours < theirs && score(ours) <= score(theirs) + 1e-12);
}

/// Of Kokkos's backends, only OpenMP makes instances with a given number of threads.
template <class Space>
std::optional<Space> with_threads([[maybe_unused]] int count) {
#ifdef KOKKOS_ENABLE_OPENMP
  if constexpr (std::is_same_v<Space, Kokkos::OpenMP>) return Space(count);
#endif
  return std::nullopt;
}

}  // namespace

void kernels(const Settings& settings, Report& report) {
  const Exec exec;
  const int n = settings.subjects;
  auto belief = posterior(exec, n);
  const auto scratch = scratch_for(exec, belief);
  const Kokkos::View<double*> out("lakkos::bench::marginals", n);
  lattice::Mask ours = 0;
  lattice::Mask theirs = 0;

  const auto pass = [&] { streaming_pass(exec, belief); };
  const auto selecting = interleave(
      settings.rounds, {{pass},
                        {[&] { ours = select(exec, belief, screening::Halving{}).pool; }},
                        {[&] { theirs = plain_halving(exec, belief.weights(), scratch); }}});
  require_agreement(same_choice(exec, scratch, ours, theirs), "halving and the plain transform");

  const auto streaming = interleave(3 * settings.rounds, {{pass},
                                                          {[&] { update_again(exec, belief); }},
                                                          {[&] { marginals(exec, belief, out); }},
                                                          {[&] { entropy(exec, belief); }},
                                                          {[&] { most_probable(exec, belief); }}});
  const auto found = marginals(exec, belief);
  for (int i = 0; i < n; ++i) {
    require_agreement(std::fabs(found(i) - plain_marginal(exec, belief.weights(), i)) < 1e-8,
                      "the marginals and their definition");
  }

  // The goals are set for this size alone.
  const auto goal = [&](Goal value) { return n == 26 ? std::optional(value) : std::nullopt; };
  report.heading(fmt::format("One lattice of {} subjects, in doubles", n));
  report.add("pass_ms", selecting[0].milliseconds());
  report.add("halving_ms", selecting[1].milliseconds());
  report.add("plain_transform_ms", selecting[2].milliseconds());
  report.add("halving_passes", selecting[1].over(selecting[0]), goal(at_most(5)));
  report.add("halving_speedup_over_plain_transform", selecting[2].over(selecting[1]),
             goal(at_least(5)));
  report.add("update_passes", streaming[1].over(streaming[0]), goal(at_most(1.3)));
  report.add("marginals_passes", streaming[2].over(streaming[0]), goal(at_most(1.3)));
  report.add("entropy_passes", streaming[3].over(streaming[0]));
  report.add("most_probable_passes", streaming[4].over(streaming[0]));
}

void scan(const Settings& settings, Report& report) {
  const Exec exec;
  const int n = settings.scan_subjects;
  const auto belief = posterior(exec, n);
  const auto scratch = scratch_for(exec, belief);
  lattice::Mask ours = 0;
  lattice::Mask theirs = 0;
  const auto times = interleave(
      3,
      {{.run = [&] { ours = select(exec, belief, screening::Halving{}).pool; }, .calls = 101},
       {.run = [&] { theirs = scan_halving(exec, belief.weights(), scratch); }, .warm_up = false}});
  require_agreement(ours == theirs, "halving and the scan");

  report.heading(fmt::format("Halving against a scan of all pools and states, {} subjects", n));
  report.add("small_halving_ms", times[0].milliseconds());
  report.add("scan_ms", times[1].milliseconds());
  report.add("halving_speedup_over_scan", times[1].over(times[0]),
             n == 18 ? std::optional(at_least(10'000)) : std::nullopt);
}

void large(const Settings& settings, Report& report) {
  const Exec exec;
  const int n = settings.large_subjects;
  const std::vector<double> prior = risks(n);
  const lattice::Boolean<double> belief(exec, prior);
  screening::Choice choice;
  const auto times =
      interleave(3, {{[&] { streaming_pass(exec, belief); }},
                     {[&] { choice = select(exec, belief, screening::Halving{}); }}});
  double negative = 1;
  for (int i = 0; i < n; ++i) negative *= (choice.pool >> i & 1) != 0 ? 1 - prior[i] : 1;
  require_agreement(std::fabs(std::fabs(2 * negative - 1) - choice.score) < 1e-12,
                    "the halving score and its closed form");

  report.heading(fmt::format("Halving on {} subjects", n));
  report.add("large_halving_ms", times[1].milliseconds());
  report.add("large_halving_passes", times[1].over(times[0]));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report.add("peak_host_memory_gib", static_cast<double>(usage.ru_maxrss) * 0x1p-20,
             n == 30 ? std::optional(at_most(24)) : std::nullopt);
}

void threads(const Settings& settings, Report& report) {
  const std::optional<Exec> one = with_threads<Exec>(1);
  if (!one) return;
  report.heading(fmt::format("Speed-up over one thread, {} subjects", settings.subjects));
  auto belief = posterior(Exec{}, settings.subjects);
  const Kokkos::View<double*> out("lakkos::bench::marginals", settings.subjects);
  for (int count = 2; count <= Exec{}.concurrency(); count *= 2) {
    const Exec many = *with_threads<Exec>(count);
    const auto compare = [&](const char* name, const auto& work) {
      const auto times =
          interleave(settings.rounds, {{[&] { work(*one); }}, {[&] { work(many); }}});
      report.add(fmt::format("{}_speedup_on_{}_threads", name, count), times[0].over(times[1]));
    };
    compare("pass", [&](const Exec& exec) { streaming_pass(exec, belief); });
    compare("halving", [&](const Exec& exec) { select(exec, belief, screening::Halving{}); });
    compare("update", [&](const Exec& exec) { update_again(exec, belief); });
    compare("marginals", [&](const Exec& exec) { marginals(exec, belief, out); });
  }
}

}  // namespace lakkos::bench
