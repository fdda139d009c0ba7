#include <lakkos/collective.hpp>
#include <lakkos/collective/mpi.hpp>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "values.hpp"

namespace {

namespace collective = lakkos::collective;
using collective::Mpi;
using collective::Reduction;
using lakkos::test::each_transport;
using lakkos::test::on_device;
using lakkos::test::on_host;
using lakkos::test::ramp;
using lakkos::test::summed_ramps;
using lakkos::test::Values;
using Exec = Kokkos::DefaultExecutionSpace;

static_assert(collective::ReducesAhead<Mpi> && collective::ReducesAhead<collective::Alone>);
static_assert(!std::copyable<Mpi::Request> && !std::copyable<collective::Alone::Request>);

int view_allocations = 0;

}  // namespace

TEST_CASE("requests overlap other calls, and each rank waits in its own order") {
  const Mpi comm = each_transport();
  const std::vector<std::size_t> counts{777, 0, 1, 9000, 128, 129};
  std::vector<Values> values;
  std::vector<Mpi::Request> requests;
  for (const std::size_t count : counts) {
    values.push_back(on_device(ramp(count, comm.rank())));
    requests.push_back(comm.start_all_reduce(Exec{}, values.back(), Reduction::sum));
  }
  const Values between = on_device(ramp(300, comm.rank()));
  comm.all_reduce(Exec{}, between, Reduction::max);
  CHECK(on_host(between) == ramp(300, comm.size() - 1));

  std::vector<std::size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(comm.rank()));
  for (const std::size_t i : order) {
    if (i % 2 == 0) requests[i].wait();
    while (!requests[i].test()) continue;
    CHECK(on_host(values[i]) == summed_ramps(counts[i], comm.size()));
  }
}

TEST_CASE("a request is not complete before every rank has started") {
  const Mpi comm = each_transport();
  const Values values = on_device(ramp(300, comm.rank()));
  Mpi::Request request;
  CHECK(request.test());
  if (comm.rank() == 0) {
    request = comm.start_all_reduce(Exec{}, values, Reduction::min);
    if (comm.size() > 1) CHECK(!request.test());
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (comm.rank() != 0) request = comm.start_all_reduce(Exec{}, values, Reduction::min);
  request.wait();
  CHECK(on_host(values) == ramp(300, 0));

  // A second wait must not deliver the staged result again.
  Kokkos::deep_copy(values, 7);
  request.wait();
  CHECK(on_host(values) == ramp(300, 7, 0));
}

TEST_CASE("a request keeps its View and communicator, and waits when it is dropped") {
  const Mpi world;
  const Values first = on_device(ramp(9000, world.rank()));
  const Values second = on_device(ramp(9000, world.rank()));
  {
    Mpi::Request request = each_transport().start_all_reduce(Exec{}, first, Reduction::sum);
    CHECK(first.use_count() == 2);
    request = world.start_all_reduce(Exec{}, second, Reduction::sum);
    CHECK(first.use_count() == 1);
    CHECK(on_host(first) == summed_ramps(9000, world.size()));
    const Mpi::Request moved = std::move(request);
    CHECK(second.use_count() == 2);
  }
  CHECK(second.use_count() == 1);
  CHECK(on_host(second) == summed_ramps(9000, world.size()));
}

TEST_CASE("requests allocate no View in a steady state, and are counted") {
  const Mpi comm(MPI_COMM_WORLD, {.staging = collective::Staging::all});
  const Values small("small", 10);
  const Values large("large", 500);
  const auto allocations_of_a_round = [&] {
    view_allocations = 0;
    const auto one = comm.start_all_reduce(Exec{}, small, Reduction::sum);
    const auto two = comm.start_all_reduce(Exec{}, large, Reduction::sum);
    return view_allocations;
  };
  const collective::Traffic before = comm.traffic();
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t) {
        ++view_allocations;
      });
  CHECK(allocations_of_a_round() == 2);
  CHECK(allocations_of_a_round() == 0);
  Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
  CHECK(comm.traffic() - before == collective::Traffic{0, 0, 4, 8160});
}

TEST_CASE("a lone rank's request is complete at once") {
  const Values values = on_device(ramp(3, 1));
  auto request = collective::Alone{}.start_all_reduce(Exec{}, values, Reduction::sum);
  CHECK(request.test());
  CHECK(on_host(values) == ramp(3, 1));
}
