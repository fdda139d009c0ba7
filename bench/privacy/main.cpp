#include <lakkos/collective/mpi.hpp>
#include <lakkos/privacy.hpp>
#include <lakkos/privacy/aes.hpp>
#include <lakkos/privacy/mpi.hpp>

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "privacy/program.hpp"
#include "privacy/race.hpp"
#include "privacy/records.hpp"

namespace lakkos::bench {
namespace {

using privacy::Aes;
using privacy::ChaCha20;
using privacy::Threat;
using HostRace = Race<Kokkos::DefaultHostExecutionSpace>;

struct Goals {
  std::optional<Goal> pooled{};
  std::optional<Goal> aes{};
  std::optional<Goal> chacha{};
};

void sum_plainly(const void* from, float* to, std::size_t count) {
  MPI_Allreduce(from, to, static_cast<int>(count), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

void add_plain(HostRace& race) {
  float* const values = race.values.data();
  const std::size_t count = race.values.size();
  race.runners.push_back({"MPI_Allreduce", [=] { sum_plainly(MPI_IN_PLACE, values, count); }});
  race.runners.push_back(
      {"MPI_Allreduce, not in place", [=, from = std::vector<float>(count, race.value())] {
         sum_plainly(from.data(), values, count);
       }});

  // Our own pieces, without privacy: the least that a private call could take.
  constexpr std::size_t piece = 1 << 18;
  if (count <= piece) return;
  race.runners.push_back({"MPI_Allreduce, in pieces", [=] {
                            for (std::size_t i = 0; i < count; i += piece) {
                              sum_plainly(MPI_IN_PLACE, values + i, piece);
                            }
                          }});
}

void add_drop_in(HostRace& race, MPI_Comm comm, const Threat& threat) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  const privacy::Budget budget = race.budgets.make(race.course);
  const privacy::Mechanism mechanism{.clip = 1, .noise_multiplier = budget.noise_multiplier()};
  privacy::make_private<Aes>(comm, threat, budget, mechanism);
  float* const values = race.values.data();
  const int count = static_cast<int>(race.values.size());
  race.runners.push_back(
      {.name = "drop-in, AES",
       .call =
           [=] { privacy::mpi_allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, comm); },
       .deviation = calibrate(count, ranks, privacy::Unit::rank, threat, mechanism).sum_deviation});
}

void race_sums(const Course& course, const Goals& goals, int rounds, Report* report) {
  const collective::Mpi comm;
  const int colluders = comm.size() > 1 ? 1 : 0;
  const Threat shares = Threat::shares(colluders);
  const Threat masked = Threat::masked(colluders);
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);

  HostRace race(course, rounds);
  add_plain(race);
  race.add_private<Aes>("full pool", comm, shares, true, goals.pooled);
  race.add_private<Aes>("refill counted, AES", comm, shares, false, goals.aes);
  race.add_private<ChaCha20>("refill counted, ChaCha20", comm, shares, false, goals.chacha);
  race.add_private<Aes>("masked, full pool, AES", comm, masked, true);
  race.add_private<Aes>("masked, refill counted, AES", comm, masked, false);
  add_drop_in(race, copy, shares);
  race.run(report);
  MPI_Comm_free(&copy);
}

void races(int rounds, Report* report) {
  if (report != nullptr) report->heading("Time over a plain MPI_Allreduce of floats, in place");
  race_sums(small_course(), {.pooled = at_most(1.6)}, rounds, report);
  race_sums(large_course(), {at_most(1.8), at_most(2.4), at_most(3.3)}, rounds, report);
  if (report != nullptr) race_records(rounds, *report);
}

}  // namespace
}  // namespace lakkos::bench

int main(int argc, char** argv) {
  return lakkos::bench::run_on_ranks(argc, argv, "Times private sums against MPI_Allreduce.", 2,
                                     lakkos::bench::races);
}
