#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/memory.hpp>
#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/detail/team.hpp>
#include <lakkos/lattice/tiling.hpp>

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstddef>
#include <type_traits>

namespace lakkos::lattice::detail {

/// One team's share of a job.
struct Task {
  Index lattice;
  int phase;
  Index index;
};

/// The work of one operation on one lattice: phases in order, each of independent tasks.
template <class T>
concept Job = requires(const T& job, const Solo<>& team, Task task) {
  { job.phases() } -> std::same_as<int>;
  { job.tasks(task.phase) } -> std::same_as<Index>;
  { job.scratch_bytes() } -> std::same_as<std::size_t>;
  job(team, task);
};

/// One job after another.
template <Job First, Job Second>
struct Chain {
  First first;
  Second second;

  [[nodiscard]] KOKKOS_FUNCTION int phases() const { return first.phases() + second.phases(); }
  [[nodiscard]] KOKKOS_FUNCTION Index tasks(int phase) const {
    return phase < first.phases() ? first.tasks(phase) : second.tasks(phase - first.phases());
  }
  [[nodiscard]] std::size_t scratch_bytes() const {
    return greater(first.scratch_bytes(), second.scratch_bytes());
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Task task) const {
    if (task.phase < first.phases()) return first(team, task);
    task.phase -= first.phases();
    second(team, task);
  }
};

template <Job First, Job Second>
Chain<First, Second> chain(const First& first, const Second& second) {
  return {first, second};
}

inline constexpr std::size_t scratch_alignment = 64;

template <ExecutionSpace Exec, Job Work>
struct Kernel {
  static constexpr int team_size = Backend<Exec>::team_size;
  static constexpr int scratch_level = Backend<Exec>::scratch_level;
  using Policy = Kokkos::TeamPolicy<typename Exec::execution_space, Kokkos::LaunchBounds<team_size>,
                                    Kokkos::Schedule<Kokkos::Dynamic>>;
  using Member = typename Policy::member_type;
  using Team = std::conditional_t<team_size == 1, Solo<>, Crew<Member, team_size>>;

  Work job;
  std::size_t scratch_bytes;
  int first_phase;
  int end_phase;
  int teams_per_lattice;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const Team team(member, member.team_scratch(int{scratch_level})
                                .get_shmem_aligned(scratch_bytes, scratch_alignment));
    const int lattice = member.league_rank() / teams_per_lattice;
    for (int phase = first_phase; phase < end_phase; ++phase) {
      const Index tasks = job.tasks(phase);
      for (Index i = member.league_rank() % teams_per_lattice; i < tasks; i += teams_per_lattice) {
        job(team, Task{lattice, phase, i});
        team.barrier();
      }
    }
  }
};

/// Runs `job` on each lattice, without a fence. A batch takes one launch, in which a team takes a
/// lattice through every phase. A lone lattice takes a launch per phase, with a team per task.
template <ExecutionSpace Exec, Job Work>
void run(const char* label, const Exec& exec, Index lattices, const Work& job) {
  using Launch = Kernel<Exec, Work>;
  const std::size_t bytes = greater(job.scratch_bytes(), scratch_alignment);
  const auto launch = [&](int first_phase, int end_phase, Index teams) {
    typename Launch::Policy policy(lakkos::detail::instance(exec),
                                   static_cast<int>(lattices * teams), Launch::team_size);
    policy.set_scratch_size(Launch::scratch_level, Kokkos::PerTeam(bytes + scratch_alignment));
    policy.set_chunk_size(1);
    Kokkos::parallel_for(label, policy,
                         Launch{job, bytes, first_phase, end_phase, static_cast<int>(teams)});
  };

  if (lattices > 1) return launch(0, job.phases(), 1);
  constexpr Index max_teams = 1 << 20;
  for (int phase = 0, end = 1; lattices == 1 && phase < job.phases(); phase = end++) {
    const Index tasks = job.tasks(phase);
    while (tasks == 1 && end < job.phases() && job.tasks(end) == 1) ++end;
    if (tasks > 0) launch(phase, end, lesser(tasks, max_teams));
  }
}

/// Calls `body(i)` for each i below `count`, without a fence.
template <ExecutionSpace Exec, class Body>
void for_range(const char* label, const Exec& exec, Index count, const Body& body) {
  using Policy = Kokkos::RangePolicy<typename Exec::execution_space, Kokkos::IndexType<Index>>;
  Kokkos::parallel_for(label, Policy(lakkos::detail::instance(exec), 0, count), body);
}

}  // namespace lakkos::lattice::detail
