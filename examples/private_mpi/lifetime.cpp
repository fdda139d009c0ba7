// The start and the end, where privacy that was asked for and never applied comes to light.

#include <mpi.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <string_view>

#include "beneath.hpp"
#include "private_comm.hpp"
#include "process.hpp"
#include "receipt.hpp"
#include "summary.hpp"
#include "switches.hpp"

namespace private_mpi {
namespace {

enum class Phase : std::uint8_t { loaded, running, ended };

constinit std::atomic<Phase> phase = Phase::loaded;
constinit std::atomic<pid_t> mpi_process = 0;  // a forked child inherits the phase

Pairs environment_variables() {
  Pairs pairs;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      pairs.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return pairs;
}

int end_mpi() {
  PrivateComm::hold(MPI_COMM_SELF);
  PrivateComm::hold(MPI_COMM_WORLD);
  const int code = REAL(MPI_Finalize)();
  phase = Phase::ended;
  PrivateComm::forget_all();
  process().budgets.clear();
  return code;
}

void read_settings() {
  Process& self = process();
  std::exception_ptr bad;
  try {
    self.environment = read_environment(environment_variables());
  } catch (const std::exception&) {
    bad = std::current_exception();
  }
  meet(MPI_COMM_WORLD, "loaded this library");
  require_mpi_success(REAL(MPI_Comm_dup)(MPI_COMM_WORLD, &self.everyone));
  const MpiLink link = link_on(self.everyone);
  link.together([&] {
    if (bad) std::rethrow_exception(bad);
  });
  link.require_same(self.environment.lines());
}

int after_init(int code) {
  if (code != MPI_SUCCESS) return code;
  send_receipts();
  Process& self = process();
  mpi_process = ::getpid();
  phase = Phase::running;
  MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
  try {
    read_settings();
    for (const std::string& name : self.environment.names) {
      self.named.emplace_back().label = "communicator named '" + name + "'";
    }
    if (self.environment.world) {
      switch_on(link_on(MPI_COMM_WORLD), self.environment.settings, self.world);
    }
    return code;
  } catch (const std::exception& error) {
    if (self.rank == 0) say(error.what());
    end_mpi();
    std::exit(EXIT_FAILURE);
  }
}

int finalize() {
  if (phase != Phase::running) return REAL(MPI_Finalize)();
  try {
    PrivateComm::land_all();
    const bool applied = print_summary();
    const int code = end_mpi();
    // At once, before the program publishes what it takes for private.
    if (!applied) std::exit(EXIT_FAILURE);
    return code;
  } catch (const std::exception& error) {
    abort_job(error.what());
  }
}

/// Whether a launcher started this very process as a rank, and it left the job to no child. The
/// library is also loaded into mpiexec, wrapper scripts and whatever a rank runs.
bool is_a_rank() {
  bool launched = false;
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) {
    launched = launched || std::getenv(name) != nullptr;
  }
  rusage children{};
  ::getrusage(RUSAGE_CHILDREN, &children);
  return launched && ::getpgrp() == ::getpid() && children.ru_minflt == 0;
}

void check_at_exit(int status, void* /*unused*/) {
  if (phase == Phase::running && mpi_process == ::getpid()) {
    say("the program ended without MPI_Finalize, so nothing shows that privacy was applied");
  } else if (phase == Phase::loaded && status == 0 && is_a_rank()) {
    say("privacy was asked for and never applied: the program did not call this MPI's MPI_Init");
  } else {
    return;
  }
  std::fflush(nullptr);
  std::_Exit(status != 0 ? status : EXIT_FAILURE);
}

// Registered this early, it runs after every handler and destructor that might finalise MPI.
[[gnu::constructor]] void watch_the_exit() { ::on_exit(check_at_exit, nullptr); }

}  // namespace
}  // namespace private_mpi

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between MPIs

INTERCEPT(MPI_Init, PARAMETERS_2(MPI_Init)) {
  return private_mpi::after_init(REAL(MPI_Init)(ARGUMENTS_2));
}

INTERCEPT(MPI_Init_thread, PARAMETERS_4(MPI_Init_thread)) {
  return private_mpi::after_init(REAL(MPI_Init_thread)(ARGUMENTS_4));
}

INTERCEPT(MPI_Finalize, void) { return private_mpi::finalize(); }

#if MPI_VERSION >= 4
INTERCEPT(MPI_Session_init, MPI_Info, MPI_Errhandler, MPI_Session*) {
  private_mpi::say("the communicators of an MPI session cannot be made private");
  std::_Exit(EXIT_FAILURE);
}
#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
