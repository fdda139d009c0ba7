#pragma once

// The library's own use of MPI, which must not come back through its interception.

#include <lakkos/privacy/detail/mpi_call.hpp>
#include <lakkos/privacy/detail/mpi_failure.hpp>
#include <lakkos/privacy/detail/mpi_link.hpp>

#include <mpi.h>

#include <span>

#include "intercept.hpp"

namespace private_mpi {

using lakkos::privacy::detail::current_failure;
using lakkos::privacy::detail::MpiCall;
using lakkos::privacy::detail::MpiFailure;
using lakkos::privacy::detail::MpiLink;
using lakkos::privacy::detail::require_mpi_success;

inline MpiLink link_on(MPI_Comm comm) {
  return MpiLink(comm, {REAL(MPI_Allreduce), REAL(MPI_Allgather), REAL(MPI_Bcast)});
}

inline bool all_complete(std::span<MPI_Request> requests) {
  int complete = 0;
  require_mpi_success(REAL(MPI_Testall)(static_cast<int>(requests.size()), requests.data(),
                                        &complete, MPI_STATUSES_IGNORE));
  return complete != 0;
}

inline bool is_intercommunicator(MPI_Comm comm) {
  int inter = 0;
  MPI_Comm_test_inter(comm, &inter);
  return inter != 0;
}

}  // namespace private_mpi
