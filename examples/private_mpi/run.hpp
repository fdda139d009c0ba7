#pragma once

namespace private_mpi {

/// Runs `command` as a child under the preloaded library, passes signals on, and ends as it does.
/// Returns its status, or a failure if no `MPI_Init` reached the library.
int run(char** command);

}  // namespace private_mpi
