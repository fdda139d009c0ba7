// What only the stand-in can bring about or count. With the real NCCL this file is empty.
#include "nccl/buffers.hpp"

#ifdef LAKKOS_DETAIL_MOCK_NCCL

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <vector>

namespace {

namespace collective = lakkos::collective;
using Catch::Matchers::ContainsSubstring;
using collective::Mpi;
using collective::Nccl;
using collective::Reduction;
using lakkos::test::Streamed;
using lakkos::test::view_of;

}  // namespace

TEST_CASE("one rank's failure to set up NCCL is every rank's") {
  const Kokkos::Cuda exec;
  const Mpi world;
  mock::refuse_ids = true;
  CHECK_THROWS_WITH(Nccl(exec, world), ContainsSubstring("ncclGetUniqueId failed"));
  mock::refuse_ids = false;

  mock::aborts = 0;
  mock::refuse_joins = world.rank() == world.size() - 1;
  CHECK_THROWS_WITH(Nccl(exec, world), ContainsSubstring("ncclCommInitRank failed"));
  mock::refuse_joins = false;
  CHECK(mock::aborts == 1);
}

TEST_CASE("a network error is an exception from any wait, and from every later call") {
  const Kokkos::Cuda exec;
  const Nccl comm(exec, Mpi());
  const Streamed<double> device(exec, {1, 2});
  std::vector<double> host{1, 2};
  const int way = GENERATE(0, 1, 2, 3);
  const auto meet_it = [&] {
    if (way == 0) comm.all_reduce(exec, view_of(host), Reduction::sum);
    if (way == 1) comm.start_all_reduce(exec, view_of(host), Reduction::sum).wait();
    if (way == 2) {
      auto request = comm.start_all_reduce(exec, device.view(), Reduction::sum);
      while (!request.test()) continue;
    }
    if (way == 3) {
      comm.all_reduce(exec, device.view(), Reduction::sum);
      comm.fence(exec);
    }
  };
  mock::aborts = 0;
  mock::cut_network = true;
  CHECK_THROWS_AS(meet_it(), collective::TransportError);
  mock::cut_network = false;
  CHECK(mock::aborts == 1);
  CHECK(host == std::vector<double>{1, 2});
  CHECK(device.view().use_count() == 1);
  CHECK_THROWS_AS(comm.broadcast(exec, device.view(), 0), collective::TransportError);
  exec.fence();
}

TEST_CASE("NCCL leaves device work on the stream, and allocates nothing in a steady state") {
  const Kokkos::Cuda exec;
  const Nccl comm(exec, Mpi());
  const Streamed<double> device(exec, {1, 2});
  device.view()(0) = 0;  // the stream has yet to write it
  comm.all_reduce(exec, device.view(), Reduction::sum);
  CHECK(device.view()(0) == 0);
  CHECK(device.read()[0] == comm.size());

  std::vector<double> host(5000);
  std::vector<double> other(5000);
  const auto allocations_of_a_round = [&] {
    mock::allocations = 0;
    const auto one = comm.start_all_reduce(exec, device.view(), Reduction::sum);
    const auto two = comm.start_all_reduce(exec, view_of(host), Reduction::sum);
    comm.all_reduce(exec, view_of(other), Reduction::max);
    return mock::allocations;
  };
  CHECK(allocations_of_a_round() > 0);
  CHECK(allocations_of_a_round() == 0);
}

TEST_CASE("staging grows geometrically, and frees nothing while it is in use") {
  const Kokkos::Cuda exec;
  const Nccl comm(exec, Mpi());
  const auto buffers = mock::device_memory.size();
  mock::allocations = 0;
  for (std::vector<double> host(1000); host.size() <= 4000; host.resize(host.size() + 100)) {
    comm.all_reduce(exec, view_of(host), Reduction::sum);
  }
  CHECK(mock::allocations == 3);
  CHECK(mock::device_memory.size() == buffers + 3);
}

#endif
