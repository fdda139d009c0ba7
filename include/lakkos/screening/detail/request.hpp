#pragma once

#include <lakkos/lattice/detail/grid.hpp>
#include <lakkos/lattice/detail/job.hpp>
#include <lakkos/screening/detail/allowed.hpp>

#include <Kokkos_Core.hpp>
#include <cstddef>

namespace lakkos::screening::detail {

/// The limits of a selection in each lattice, and where its choice goes.
struct Request {
  Allowed limits;  // in every lattice
  PerLattice<Mask> unavailable{};
  Grid<Mask> pools{};
  Grid<double> scores{};  // may be empty
  double sign = 1;        // from a cost to the score that is reported

  [[nodiscard]] KOKKOS_FUNCTION Allowed allowed(Index lattice) const {
    return {limits.available & ~unavailable(lattice), limits.max_size};
  }

  KOKKOS_FUNCTION void answer(Index lattice, Mask pool, double cost) const {
    pools(lattice) = pool;
    if (scores.data != nullptr) scores(lattice) = pool == 0 ? 0.0 : sign * cost;
  }
};

/// A job that skips the lattices in which nobody is available, so that finished ones cost nothing.
template <Job Work>
struct WhereAvailable {
  Work job;
  Request request;

  [[nodiscard]] KOKKOS_FUNCTION int phases() const { return job.phases(); }
  [[nodiscard]] KOKKOS_FUNCTION Index tasks(int phase) const { return job.tasks(phase); }
  [[nodiscard]] std::size_t scratch_bytes() const { return job.scratch_bytes(); }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Task task) const {
    if (request.allowed(task.lattice).available != 0) job(team, task);
  }
};

template <Job Work>
WhereAvailable<Work> where_available(const Work& job, const Request& request) {
  return {job, request};
}

}  // namespace lakkos::screening::detail
