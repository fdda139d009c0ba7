#include "process.hpp"

#include <lakkos/core/detail/require.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

namespace private_mpi {

using lakkos::detail::message;

Process& process() {
  static auto& state = *new Process;  // a program may call MPI while statics are destroyed
  return state;
}

OpenBudget& Process::budget(const std::string& path) {
  const std::string file = std::filesystem::weakly_canonical(
      std::filesystem::absolute(lakkos::privacy::detail::file_of_rank(path, rank)));
  const std::scoped_lock lock(mutex);
  if (const auto found = budgets.find(file); found != budgets.end()) return found->second;
  lakkos::detail::require(std::filesystem::exists(file), "the budget ", file,
                          " is missing; private_mpi create makes one for each rank");
  return budgets.try_emplace(file, lakkos::privacy::Budget::open(file)).first->second;
}

void say(std::string_view line) {
  std::string text = message("private_mpi: ", line);
  std::ranges::replace(text, '\n', ' ');
  std::fputs(text.append("\n").c_str(), stderr);
  std::fflush(stderr);
}

void abort_job(std::string_view cause) {
  if (!cause.empty()) say(cause);
  // A launcher drops the output that it has not yet forwarded.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

int refuse(MPI_Comm comm, std::string_view call, const MpiFailure& failure) {
  constexpr std::int64_t most_printed = 3;
  const MpiFailure named(failure.error_class(), message(call, " refused: ", failure.what()));
  if (process().refused++ < most_printed) say(message("rank ", process().rank, ": ", named.what()));
  return lakkos::privacy::detail::raise_on(comm, named);
}

void meet(MPI_Comm comm, std::string_view what_they_missed, bool asking) {
  const double patience = process().environment.patience_seconds;
  const double deadline = MPI_Wtime() + patience;
  MPI_Request barrier = MPI_REQUEST_NULL;
  require_mpi_success(MPI_Ibarrier(comm, &barrier));
  while (!all_complete({&barrier, 1})) {
    if (!asking || MPI_Wtime() < deadline) continue;
    abort_job(message("only some ranks ", what_they_missed, ": the others did not within ",
                      patience, " s (LAKKOS_PRIVATE_PATIENCE)"));
  }
}

}  // namespace private_mpi
