// What a Kokkos tool sees: labels, launches, allocations and fences.

#include <catch2/matchers/catch_matchers_string.hpp>
#include <string_view>

#include "helpers.hpp"

namespace lakkos::test {
namespace {

struct Events {
  std::vector<std::string> kernels;
  std::vector<std::string> allocations;
  std::vector<std::string> global_fences;
};

/// Listens to Kokkos for as long as it lives.
class Listener {
 public:
  explicit Listener(Events& events) : previous_(Kokkos::Tools::Experimental::get_callbacks()) {
    namespace tools = Kokkos::Tools::Experimental;
    heard = &events;
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    tools::set_begin_parallel_scan_callback(on_kernel);
    tools::set_allocate_data_callback(on_allocation);
    tools::set_begin_fence_callback(on_fence);
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { Kokkos::Tools::Experimental::set_callbacks(previous_); }

 private:
  static void on_kernel(const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
    heard->kernels.emplace_back(label);
  }
  static void on_allocation(Kokkos::Tools::SpaceHandle /*space*/, const char* label,
                            const void* /*data*/, std::uint64_t /*bytes*/) {
    heard->allocations.emplace_back(label);
  }
  static void on_fence(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
    // Kokkos gives a fence of a whole device the instance number 0.
    const bool global = Kokkos::Tools::Experimental::identifier_from_devid(device).instance_id == 0;
    if (global && !std::string_view(label).starts_with("Kokkos::Tools")) {
      heard->global_fences.emplace_back(label);
    }
  }

  static inline Events* heard = nullptr;
  Kokkos::Tools::Experimental::EventSet previous_;
};

template <class Work>
Events events_of(const Work& work) {
  Events events;
  {
    const Listener listener(events);
    work();
  }
  return events;
}

using Labels = std::vector<std::string>;

TEST_CASE("the listener hears a global fence, and not an instance's") {
  const Native exec;
  CHECK_FALSE(events_of([] { Kokkos::fence("test::global"); }).global_fences.empty());
  CHECK(events_of([&] { exec.fence("test::instance"); }).global_fences.empty());
}

TEST_CASE("every kernel and allocation is labelled") {
  const Native exec;
  const Kokkos::View<double*> values("test::values", 64);
  const Events events = events_of([&] {
    lattice::Factored<> belief(exec, Risks(3, {0.1, 0.2}));
    const lattice::Boolean<> joint(exec, {.subjects = 3}, Scrambled{});
    apply(exec, belief, {0b1, {{0.1, 0.9}, {0.2, 0.8}}});
    lattice::reweight(exec, belief, Scrambled{});
    lattice::marginals(exec, belief);
    lattice::entropy(exec, belief);
    lattice::most_probable(exec, belief);
    lattice::add_subject(exec, belief, {0.1, 0.2});
    lattice::sum_out(exec, belief, 0);
    lattice::subset_zeta(exec, values);
    lattice::superset_zeta(exec, values);
    lattice::subset_moebius(exec, values);
    lattice::superset_moebius(exec, values);
  });

  for (const char* step :
       {"prior", "update", "reweight", "marginals", "entropy", "most_probable", "add_subject",
        "sum_out", "subset_zeta", "superset_zeta", "subset_moebius", "superset_moebius"}) {
    CAPTURE(step);
    CHECK(std::count(events.kernels.begin(), events.kernels.end(),
                     std::string("lakkos::lattice::") + step) > 0);
  }
  for (const std::string& label : events.kernels) {
    CHECK_THAT(label, Catch::Matchers::StartsWith("lakkos::"));
  }
  CHECK_FALSE(events.allocations.empty());
  for (const std::string& label : events.allocations) {
    // A backend labels the scratch memory of its teams itself.
    CHECK_THAT(label, Catch::Matchers::Matches("lakkos::.*|Kokkos::.*[Ss]cratch.*"));
  }
}

TEST_CASE("a steady state neither allocates nor fences globally") {
  const Native exec;
  lattice::Product<> belief(exec, Risks(9, {0.1, 0.2}));
  const Kokkos::View<double**> marginals("test::marginals", 9, 2);
  const Kokkos::View<double*> values("test::values", 1 << 18);
  const auto stage = [&](Mask pool) {
    lattice::update(exec, belief, pool, [](int positives) { return positives > 0 ? 0.9 : 0.1; });
    lattice::reweight(exec, belief, Scrambled{});
    lattice::marginals(exec, belief, marginals);
    lattice::entropy(exec, belief);
    lattice::most_probable(exec, belief);
    lattice::subset_zeta(exec, values);
  };
  stage(0b1);

  const Events events = events_of([&] { stage(0b1'1111'1111); });
  CHECK_FALSE(events.kernels.empty());
  CHECK(events.allocations.empty());
  CHECK(events.global_fences.empty());
}

TEST_CASE("each operation on a batch is one launch") {
  const Native exec;
  lattice::Batch<lattice::Factored<>> batch(exec, {5, 2, 100}, Scrambled{});
  const auto pools = to_view<Native>(std::vector<Mask>(100, 0b101));
  const Kokkos::View<double***> likelihoods("test::likelihoods", 100, 2, 6);
  const Kokkos::View<Status*> statuses("test::statuses", 100);
  const Kokkos::View<double***> marginals("test::marginals", 100, 5, 2);
  const Kokkos::View<double*> entropies("test::entropies", 100);
  const Kokkos::View<Mask**> states("test::states", 100, 2);
  Kokkos::deep_copy(likelihoods, 0.5);
  const auto stage = [&] {
    lattice::update(exec, batch, pools, likelihoods, statuses);
    lattice::reweight(exec, batch, Scrambled{}, statuses);
    lattice::marginals(exec, batch, marginals);
    lattice::entropy(exec, batch, entropies);
    lattice::most_probable(exec, batch, states);
  };
  stage();

  const Events events = events_of(stage);
  CHECK(events.kernels == Labels{"lakkos::lattice::update", "lakkos::lattice::reweight",
                                 "lakkos::lattice::marginals", "lakkos::lattice::entropy",
                                 "lakkos::lattice::most_probable"});
  CHECK(events.allocations.empty());
  CHECK(events.global_fences.empty());
}

TEST_CASE("a lattice that is too large allocates nothing") {
  const Native exec;
  const Events events = events_of(
      [&] { CHECK_THROWS_AS(lattice::Boolean<>(exec, std::vector(40, 0.1)), OutOfMemory); });
  CHECK(events.allocations.empty());
}

}  // namespace
}  // namespace lakkos::test
