#pragma once

// How the library tells `private_mpi run` that MPI_Init has reached it.
//
// The environment names a socket, since launchers and Python close inherited descriptors. It is an
// abstract one, so a job that is killed leaves no file behind.

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <string>

namespace private_mpi {

/// The sockets of every `run` above this process, separated by colons.
inline constexpr const char* receipt_variable = "PRIVATE_MPI_RECEIPT";

inline sockaddr_un receipt_address(const std::string& name) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  ("private_mpi." + name).copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
  return address;
}

/// A failure is for `run` to report.
inline void send_receipts() {
  const char* const value = std::getenv(receipt_variable);
  if (value == nullptr) return;
  const int sender = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (sender < 0) return;
  std::istringstream names(value);
  for (std::string name; std::getline(names, name, ':');) {
    const sockaddr_un address = receipt_address(name);
    ::sendto(sender, "", 1, 0, reinterpret_cast<const sockaddr*>(&address), sizeof(address));
  }
  ::close(sender);
}

}  // namespace private_mpi
