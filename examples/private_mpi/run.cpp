#include "run.hpp"

#include <lakkos/core/detail/require.hpp>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>
#include <string>
#include <system_error>

#include "receipt.hpp"

namespace private_mpi {
namespace {

namespace fs = std::filesystem;
using lakkos::detail::require;

constexpr int cannot_run = 127;  // as in a shell

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

void prepend(const char* variable, std::string value) {
  const char* const old = std::getenv(variable);
  if (old != nullptr && *old != '\0') value.append(":").append(old);
  ::setenv(variable, value.c_str(), 1);
}

/// The loader only warns of a library that it cannot find, and would run the program unprotected.
void preload_library() {
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  fs::path library = here / LIBRARY_NAME;
  if (!fs::exists(library)) library = (here / LIBRARY_FOLDER / LIBRARY_NAME).lexically_normal();
  require(::access(library.c_str(), R_OK) == 0, "cannot read ", library.string());
  require(library.string().find_first_of(":;$") == std::string::npos, "the loader cannot be given ",
          library.string(), ", which holds one of : ; $");

  // A blank separates the entries of LD_PRELOAD, but not those of the search path.
  if (library.string().find(' ') != std::string::npos) {
    prepend("LD_LIBRARY_PATH", library.parent_path());
    library = LIBRARY_NAME;
  }
  prepend("LD_PRELOAD", library);
}

int listen_for_receipts() {
  const std::string name = lakkos::detail::message(::getpid(), ".", std::random_device{}());
  const sockaddr_un address = receipt_address(name);
  const int receipts = checked(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket");
  checked(::bind(receipts, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), "bind");
  prepend(receipt_variable, name);
  return receipts;
}

/// Returns the status of `waitpid`.
int supervise(char** command) {
  sigset_t awaited;
  sigset_t before;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                           SIGURG, SIGXCPU, SIGCONT}) {
    sigaddset(&awaited, number);
  }
  std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the status is lost
  ::sigprocmask(SIG_BLOCK, &awaited, &before);

  const pid_t parent = ::getpid();
  const pid_t child = checked(::fork(), "fork");
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // which cannot be passed on
    if (::getppid() != parent) std::_Exit(EXIT_FAILURE);
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    ::execvp(command[0], command);
    std::fprintf(stderr, "private_mpi: cannot run %s: %s\n", command[0], std::strerror(errno));
    std::_Exit(cannot_run);
  }

  int status = 0;
  while (checked(::waitpid(child, &status, WNOHANG), "waitpid") == 0) {
    siginfo_t origin{};
    const int number = ::sigwaitinfo(&awaited, &origin);
    // The keyboard's have reached the child already.
    const bool typed = origin.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (number > 0 && number != SIGCHLD && !typed) ::kill(child, number);
  }
  return status;
}

[[noreturn]] void die_of(int number) {
  const rlimit no_core{};  // ours would replace the program's
  ::setrlimit(RLIMIT_CORE, &no_core);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  std::_Exit(128 + number);
}

}  // namespace

int run(char** command) {
  require(command[0] != nullptr, "run needs a program");
  preload_library();
  const int receipts = listen_for_receipts();
  const int ending = supervise(command);
  if (WIFSIGNALED(ending)) die_of(WTERMSIG(ending));

  const int status = WEXITSTATUS(ending);
  char receipt = 0;
  if (::recv(receipts, &receipt, 1, MSG_DONTWAIT) == 1 || status == cannot_run) return status;
  std::fputs(
      "private_mpi: privacy was asked for and never applied: the program did not call this MPI's "
      "MPI_Init through the library. It may be static, or a wrapper may have replaced LD_PRELOAD\n",
      stderr);
  return status != 0 ? status : EXIT_FAILURE;
}

}  // namespace private_mpi
