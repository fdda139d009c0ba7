// The two reductions that can be protected.

#include <mpi.h>

#include "intercept.hpp"
#include "policy.hpp"
#include "private_comm.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)

#define SUMS(blocking, started)                                                     \
  INTERCEPT(blocking, PARAMETERS_6(blocking)) {                                     \
    if (auto* const privacy = private_mpi::PrivateComm::of(a6)) {                   \
      return privacy->all_reduce({ARGUMENTS_5});                                    \
    }                                                                               \
    const int code = admit(a6, private_mpi::Traffic::reductions, #blocking, false); \
    return code == MPI_SUCCESS ? REAL(blocking)(ARGUMENTS_6) : code;                \
  }                                                                                 \
  INTERCEPT(started, PARAMETERS_7(started)) {                                       \
    if (auto* const privacy = private_mpi::PrivateComm::of(a6)) {                   \
      return privacy->start_all_reduce({ARGUMENTS_5}, a7);                          \
    }                                                                               \
    const int code = admit(a6, private_mpi::Traffic::reductions, #started, false);  \
    return code == MPI_SUCCESS ? REAL(started)(ARGUMENTS_7) : code;                 \
  }

SUMS(MPI_Allreduce, MPI_Iallreduce)
#if MPI_VERSION >= 4
SUMS(MPI_Allreduce_c, MPI_Iallreduce_c)
#endif

// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
