#include <lakkos/collective.hpp>
#include <lakkos/collective/mpi.hpp>
#include <lakkos/collective/nccl.hpp>

#include <Kokkos_Core.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <list>
#include <stdexcept>
#include <vector>

#include "buffers.hpp"
#include "collective/values.hpp"

namespace {

namespace collective = lakkos::collective;
using Catch::Matchers::ContainsSubstring;
using collective::Mpi;
using collective::Nccl;
using collective::Reduction;
using lakkos::test::ramp;
using lakkos::test::Streamed;
using lakkos::test::summed_ramps;
using lakkos::test::view_of;
using Host = Kokkos::DefaultHostExecutionSpace;

static_assert(collective::ReducesAhead<Nccl>);

using collective::detail::nccl_type;
static_assert(nccl_type<std::uint8_t>() == ncclUint8 && nccl_type<std::int32_t>() == ncclInt32);
static_assert(nccl_type<std::int64_t>() == ncclInt64 && nccl_type<std::uint64_t>() == ncclUint64);
static_assert(nccl_type<float>() == ncclFloat32);

/// The extremes tell widths and signs apart. The expected values are worked out on every rank.
template <class T>
void check_type(const Kokkos::Cuda& exec, const Nccl& comm) {
  const auto of_rank = [](int rank) {
    using Limits = std::numeric_limits<T>;
    return std::vector<T>{static_cast<T>(rank + 1), rank == 0 ? Limits::lowest() : T{0},
                          rank == 0 ? Limits::max() : T{0}};
  };
  for (const Reduction reduction : {Reduction::sum, Reduction::min, Reduction::max}) {
    std::vector<T> expected = of_rank(0);
    for (int rank = 1; rank < comm.size(); ++rank) {
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const T other = of_rank(rank)[i];
        if (reduction == Reduction::sum) {
          expected[i] = static_cast<T>(expected[i] + other);
        } else if ((other < expected[i]) == (reduction == Reduction::min)) {
          expected[i] = other;
        }
      }
    }
    const Streamed<T> blocking(exec, of_rank(comm.rank()));
    const Streamed<T> ahead(exec, of_rank(comm.rank()));
    comm.all_reduce(exec, blocking.view(), reduction);
    comm.start_all_reduce(exec, ahead.view(), reduction).wait();
    CHECK((blocking.read() == expected && ahead.read() == expected));
  }
}

}  // namespace

TEST_CASE("NCCL keeps widths and signs, also of the types that it lacks") {
  const Kokkos::Cuda exec;
  const Nccl comm(exec, Mpi());
  check_type<std::int8_t>(exec, comm);
  check_type<std::int16_t>(exec, comm);
  check_type<std::uint16_t>(exec, comm);
  check_type<std::uint32_t>(exec, comm);
  check_type<double>(exec, comm);
}

TEST_CASE("NCCL's collectives follow the stream, and give their closed forms") {
  const Kokkos::Cuda exec;
  const Nccl comm(exec, Mpi());
  const int last = comm.size() - 1;
  for (const std::size_t count : {0, 1, 100'000}) {
    const Streamed<double> sums(exec, ramp(count, comm.rank()));
    comm.all_reduce(exec, sums.view(), Reduction::sum);
    CHECK(sums.read() == summed_ramps(count, comm.size()));

    const Streamed<double> copies(exec, ramp(count, comm.rank()));
    comm.broadcast(exec, copies.view(), last);
    CHECK(copies.read() == ramp(count, last));

    // With uneven counts, rank 0 of several has none.
    for (const bool even : {true, false}) {
      std::vector<std::size_t> counts;
      std::vector<double> mine;
      for (int rank = 0; rank <= last; ++rank) {
        counts.push_back(even ? count : rank * count);
        for (std::size_t i = 0; i < counts.back(); ++i) {
          mine.push_back(rank == comm.rank() ? static_cast<double>(mine.size()) : -1);
        }
      }
      const Streamed<double> all(exec, mine);
      comm.all_gather(exec, all.view(), counts);
      CHECK(all.read() == ramp(mine.size(), 0));
    }
  }
}

TEST_CASE("NCCL carries host memory, for either kind of instance") {
  const Kokkos::Cuda exec;
  const Nccl comm(exec, Mpi());
  const auto check_on = [&](const auto& either) {
    std::vector<double> sums = ramp(5000, comm.rank());
    all_reduce(either, comm, sums);
    CHECK(sums == summed_ramps(5000, comm.size()));
    CHECK(all_gather(either, comm, ramp(3, 3 * comm.rank())) == ramp(3UL * comm.size(), 0));
    const auto last_fails = [&] {
      if (comm.rank() == comm.size() - 1) throw std::runtime_error("no luck");
    };
    CHECK_THROWS_WITH(agree(either, comm, last_fails), ContainsSubstring("no luck"));
  };
  check_on(exec);
  check_on(Host{});
}

TEST_CASE("NCCL's requests overlap other calls, and end in any order") {
  const Kokkos::Cuda exec;
  const Nccl comm(exec, Mpi());
  const Streamed<double> first(exec, ramp(100'000, comm.rank()));
  auto one = comm.start_all_reduce(exec, first.view(), Reduction::sum);
  CHECK(first.view().use_count() == 2);
  std::vector<double> second = ramp(700, comm.rank());
  auto two = comm.start_all_reduce(Host{}, view_of(second), Reduction::sum);
  const Streamed<double> third(exec, ramp(5, comm.rank()));
  {
    const auto dropped = comm.start_all_reduce(exec, third.view(), Reduction::max);
    if (comm.rank() % 2 == 0) two.wait();
    while (!one.test()) continue;
  }
  two.wait();
  CHECK(first.view().use_count() == 1);
  CHECK(first.read() == summed_ramps(100'000, comm.size()));
  CHECK(second == summed_ramps(700, comm.size()));
  CHECK(third.read() == ramp(5, comm.size() - 1));
}

TEST_CASE("NCCL's messages arrive in order from every rank, and are counted") {
  const Kokkos::Cuda exec;
  const Nccl comm(exec, Mpi());
  const bool on_host = GENERATE(false, true);
#ifdef LAKKOS_DETAIL_MOCK_NCCL
  mock::in_background = !on_host;
#endif
  const auto text = [](int from, int to, int which) {
    return ramp(25UL * which * which, 1e4 * from + 1e3 * to + 200 * which);
  };
  const auto exchange = [&]<class Space>(Space, const auto& place) {
    std::vector<collective::Message<const double, Space>> sends;
    std::vector<collective::Message<double, Space>> receives;
    for (int i = 0; i < 3 * comm.size(); ++i) {
      sends.push_back({i / 3, place(text(comm.rank(), i / 3, i % 3))});
      receives.push_back({i / 3, place(std::vector<double>(sends.back().values.size()))});
    }
    comm.exchange(exec, collective::Messages<double, Space>{sends, receives});
  };

  std::list<std::vector<double>> values;
  std::list<Streamed<double>> streamed;
  if (on_host) {
    exchange(Kokkos::HostSpace{}, [&](const auto& v) { return view_of(values.emplace_back(v)); });
  } else {
    exchange(lakkos::DefaultMemorySpace{},
             [&](const auto& v) { return streamed.emplace_back(exec, v).view(); });
    for (const auto& one : streamed) values.push_back(one.read());
  }
  auto value = values.begin();
  for (int i = 0; i < 3 * comm.size(); ++i, ++value) {
    CHECK(*++value == text(i / 3, comm.rank(), i % 3));
  }
  const std::int64_t others = comm.size() - 1;
  CHECK(comm.traffic() == collective::Traffic{2 * others, others * 125 * 8, 0, 0});
}

TEST_CASE("a user's NCCL communicator stays the user's") {
  const Kokkos::Cuda exec;
  const Mpi world;
  ncclUniqueId id{};
  if (world.rank() == 0) REQUIRE(ncclGetUniqueId(&id) == ncclSuccess);
  world.broadcast(Host{}, collective::detail::host_view(&id, 1), 0);
  ncclComm_t own = nullptr;
  REQUIRE(cudaSetDevice(exec.cuda_device()) == cudaSuccess);
  REQUIRE(ncclCommInitRank(&own, world.size(), id, world.rank()) == ncclSuccess);
  const Nccl comm(own);
  REQUIRE(ncclCommDestroy(own) == ncclSuccess);

  CHECK(all_gather(exec, comm, ramp(1, comm.rank())) == ramp(world.size(), 0));
  CHECK(comm.rank() == world.rank());
  CHECK(Nccl(exec, collective::Alone{}).size() == 1);
  CHECK_THROWS_WITH(Nccl(nullptr), ContainsSubstring("is null"));
}
