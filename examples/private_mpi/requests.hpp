#pragma once

#include <mpi.h>

#include <functional>
#include <memory>

namespace private_mpi {

class PrivateComm;

/// A request for work of ours. Every form of `MPI_Wait` and `MPI_Test` calls `advance` until that
/// returns true or throws. What it throws goes to the owner's error handler as a failure of `call`.
MPI_Request follow(std::shared_ptr<PrivateComm> owner, const char* call,
                   std::function<bool()> advance);

}  // namespace private_mpi
