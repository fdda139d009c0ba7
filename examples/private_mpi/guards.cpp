// Every call that moves data on a communicator and cannot be protected. On a private one it is
// refused, unless its kind is allowed.

#include <mpi.h>
#if defined(OPEN_MPI) && MPI_VERSION < 4
#include <mpi-ext.h>
#endif

#include "intercept.hpp"
#include "policy.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)

// `name` has `arity` parameters, of which the one at `comm`, from 1, is the communicator.
#define GUARD(traffic, name, arity, comm, lasting)                                               \
  INTERCEPT(name, PARAMETERS_##arity(name)) {                                                    \
    const int code = private_mpi::admit(a##comm, private_mpi::Traffic::traffic, #name, lasting); \
    return code == MPI_SUCCESS ? REAL(name)(ARGUMENTS_##arity) : code;                           \
  }

// With its large-count form.
#if MPI_VERSION >= 4
#define COUNTED(traffic, name, arity, comm, lasting) \
  GUARD(traffic, name, arity, comm, lasting) GUARD(traffic, name##_c, arity, comm, lasting)
#define PERSISTENT(traffic, stem, arity, comm) \
  COUNTED(traffic, MPI_##stem##_init, arity, comm, true)
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define COUNTED GUARD
#define PERSISTENT(traffic, stem, arity, comm) GUARD(traffic, MPIX_##stem##_init, arity, comm, true)
#else
#define COUNTED GUARD
#define PERSISTENT(traffic, stem, arity, comm)
#endif

// A collective's blocking, non-blocking and persistent forms, with the arity of each.
#define COLLECTIVE(traffic, stem, started, arity, started_arity, persistent_arity) \
  COUNTED(traffic, MPI_##stem, arity, arity, false)                                \
  COUNTED(traffic, MPI_##started, started_arity, arity, false)                     \
  PERSISTENT(traffic, stem, persistent_arity, arity)

// A send's or receive's.
#define MESSAGE(stem, started, arity)            \
  COUNTED(messages, MPI_##stem, arity, 6, false) \
  COUNTED(messages, MPI_##started, 7, 6, false)  \
  COUNTED(messages, MPI_##stem##_init, 7, 6, true)

PERSISTENT(reductions, Allreduce, 8, 6)
COLLECTIVE(reductions, Reduce, Ireduce, 7, 8, 9)
COLLECTIVE(reductions, Reduce_scatter, Ireduce_scatter, 6, 7, 8)
COLLECTIVE(reductions, Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8)
COLLECTIVE(reductions, Scan, Iscan, 6, 7, 8)
COLLECTIVE(reductions, Exscan, Iexscan, 6, 7, 8)

COLLECTIVE(broadcasts, Bcast, Ibcast, 5, 6, 7)

COLLECTIVE(gathers, Gather, Igather, 8, 9, 10)
COLLECTIVE(gathers, Gatherv, Igatherv, 9, 10, 11)
COLLECTIVE(gathers, Scatter, Iscatter, 8, 9, 10)
COLLECTIVE(gathers, Scatterv, Iscatterv, 9, 10, 11)
COLLECTIVE(gathers, Allgather, Iallgather, 7, 8, 9)
COLLECTIVE(gathers, Allgatherv, Iallgatherv, 8, 9, 10)
COLLECTIVE(gathers, Alltoall, Ialltoall, 7, 8, 9)
COLLECTIVE(gathers, Alltoallv, Ialltoallv, 9, 10, 11)
COLLECTIVE(gathers, Alltoallw, Ialltoallw, 9, 10, 11)
COLLECTIVE(gathers, Neighbor_allgather, Ineighbor_allgather, 7, 8, 9)
COLLECTIVE(gathers, Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, 10)
COLLECTIVE(gathers, Neighbor_alltoall, Ineighbor_alltoall, 7, 8, 9)
COLLECTIVE(gathers, Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, 11)
COLLECTIVE(gathers, Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, 11)

// Receives and probes too, or they would wait for ever for a send that was refused.
MESSAGE(Send, Isend, 6)
MESSAGE(Bsend, Ibsend, 6)
MESSAGE(Ssend, Issend, 6)
MESSAGE(Rsend, Irsend, 6)
MESSAGE(Recv, Irecv, 7)
COUNTED(messages, MPI_Sendrecv, 12, 11, false)
COUNTED(messages, MPI_Sendrecv_replace, 9, 8, false)
GUARD(messages, MPI_Probe, 4, 3, false)
GUARD(messages, MPI_Iprobe, 5, 3, false)
GUARD(messages, MPI_Mprobe, 5, 3, false)
GUARD(messages, MPI_Improbe, 6, 3, false)
#if MPI_VERSION >= 4
COUNTED(messages, MPI_Isendrecv, 12, 11, false)
COUNTED(messages, MPI_Isendrecv_replace, 9, 8, false)
GUARD(messages, MPI_Psend_init, 9, 7, true)
GUARD(messages, MPI_Precv_init, 9, 7, true)
#endif

// Without a window there is no accumulate, and none of the other one-sided calls.
COUNTED(windows, MPI_Win_create, 6, 5, true)
COUNTED(windows, MPI_Win_allocate, 6, 4, true)
COUNTED(windows, MPI_Win_allocate_shared, 6, 4, true)
GUARD(windows, MPI_Win_create_dynamic, 3, 2, true)

GUARD(files, MPI_File_open, 5, 1, false)

INTERCEPT(MPI_Intercomm_create, PARAMETERS_6(MPI_Intercomm_create)) {
  const int code = admit(a1, private_mpi::Traffic::joins, "MPI_Intercomm_create", false);
  if (code != MPI_SUCCESS) return code;
  private_mpi::abort_if_peer_is_private(a1, a2, a3);
  return REAL(MPI_Intercomm_create)(ARGUMENTS_6);
}

GUARD(joins, MPI_Comm_spawn, 8, 6, false)
GUARD(joins, MPI_Comm_spawn_multiple, 9, 7, false)
GUARD(joins, MPI_Comm_accept, 5, 4, false)
GUARD(joins, MPI_Comm_connect, 5, 4, false)

// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
