#pragma once

#include <mpi.h>

#include "settings.hpp"

namespace private_mpi {

/// `MPI_SUCCESS` if `call` may go ahead unprotected on `comm`, and otherwise what the error handler
/// left of its refusal. A `lasting` call makes something that moves data later, without `comm`.
int admit(MPI_Comm comm, Traffic traffic, const char* call, bool lasting);

/// For `MPI_Intercomm_create`. Only the leader knows `peer`, so the others could not be refused.
void abort_if_peer_is_private(MPI_Comm local, int leader, MPI_Comm peer);

/// Throws `lakkos::InvalidArgument` if data could still leave `comm` once it is private.
void require_no_way_round(MPI_Comm comm);

}  // namespace private_mpi
