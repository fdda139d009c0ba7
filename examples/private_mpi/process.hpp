#pragma once

// What the library knows about this process.

#include <lakkos/privacy/budget.hpp>

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "beneath.hpp"
#include "settings.hpp"

namespace private_mpi {

/// One request for privacy: the world, a name, or all that the program marks.
struct Wish {
  std::string label;
  std::atomic<bool> granted = false;  ///< to some communicator
  std::atomic<std::int64_t> sums = 0;
  std::atomic<std::int64_t> values = 0;
};

struct OpenBudget {
  lakkos::privacy::Budget budget;
  std::atomic<bool> exposed = false;  ///< to the wire, by shares

  /// The sum of 1 / z^2 over this run's releases, where z is the multiplier that holds on the wire.
  std::atomic<double> wire_loss = 0;
};

struct Process {
  Environment environment;
  int rank = 0;
  MPI_Comm everyone = MPI_COMM_NULL;  ///< the library's own duplicate of the world

  Wish world{"the world"};
  Wish marked{"marked communicators"};
  std::deque<Wish> named;  ///< as in `environment.names`
  std::atomic<std::int64_t> refused = 0;
  std::atomic<std::int64_t> passed = 0;  ///< unprotected calls that were allowed

  std::mutex mutex;
  std::map<std::string, OpenBudget> budgets;  ///< by the path of this rank's file

  /// This rank's budget under `path`, which is opened once for all communicators.
  OpenBudget& budget(const std::string& path);
};

Process& process();

/// Writes one line to the standard error.
void say(std::string_view line);

/// Ends the job, whatever the error handlers are.
[[noreturn]] void abort_job(std::string_view cause);

/// Counts and prints the failure of `call`, and gives it to the error handler of `comm`.
int refuse(MPI_Comm comm, std::string_view call, const MpiFailure& failure);

/// Waits for all ranks of `comm` to get here. If they outlast the patience, a rank that is `asking`
/// for privacy ends the job.
void meet(MPI_Comm comm, std::string_view what_they_missed, bool asking = true);

}  // namespace private_mpi
