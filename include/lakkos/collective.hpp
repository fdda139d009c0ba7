#pragma once

// `Mpi` and `Nccl` are in collective/mpi.hpp and nccl.hpp, so that this header needs only Kokkos.
#include <lakkos/collective/agree.hpp>
#include <lakkos/collective/alone.hpp>
#include <lakkos/collective/communicator.hpp>
#include <lakkos/collective/operations.hpp>
#include <lakkos/core.hpp>
