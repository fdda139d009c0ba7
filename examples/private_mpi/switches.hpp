#pragma once

// How a communicator comes to be private. A program may ignore an error code and go on in plain
// text, so failing to switch privacy on ends the job.

#include <mpi.h>

#include <optional>

#include "beneath.hpp"
#include "process.hpp"
#include "settings.hpp"

namespace private_mpi {

/// Collective. If it throws, it does so on every rank.
void switch_on(const MpiLink& link, const Settings& settings, Wish& wish);

/// What `info` asks for, if anything, on top of what `comm` has. Local.
std::optional<Settings> asked_by(MPI_Info info, MPI_Comm comm);

/// Makes `comm` private if `info` says so. Collective whatever it says, as other ranks' may differ.
void apply_info(MPI_Comm comm, MPI_Info info);

}  // namespace private_mpi
