#pragma once

// mpi4py's lower-case reductions never call one of MPI's. They send pickles over a hidden
// duplicate, or with `rc.fast_reduce` off, gather them.

#include <mpi.h>

namespace private_mpi {

bool mpi4py_is_loaded();

/// Whether this `MPI_Comm_dup` is for the hidden duplicate. mpi4py sets an attribute to
/// the address that is to hold it, just before.
bool is_hidden_duplicate(const MPI_Comm* duplicate);

/// Frees the hidden duplicate of `comm`, if it has one, so that mpi4py has to ask again.
void drop_hidden_duplicate(MPI_Comm comm);

}  // namespace private_mpi
