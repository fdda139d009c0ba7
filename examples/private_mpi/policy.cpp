#include "policy.hpp"

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/detail/mpi_attribute.hpp>

#include <exception>
#include <memory>
#include <string>

#include "beneath.hpp"
#include "mpi4py.hpp"
#include "private_comm.hpp"
#include "process.hpp"

namespace private_mpi {
namespace {

/// The name of the first lasting call on a communicator that was not private.
lakkos::privacy::detail::MpiAttribute<std::string>& lasting_calls() {
  static auto& attribute = *new lakkos::privacy::detail::MpiAttribute<std::string>;
  return attribute;
}

/// Whatever comes from a private world is private, so this came by a way that we do not know.
bool escaped_the_world(MPI_Comm comm) {
  if (!process().world.granted || comm == MPI_COMM_NULL) return false;
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  return ranks > 1 || is_intercommunicator(comm);
}

MpiFailure why_not(Traffic traffic) {
  switch (traffic) {
    case Traffic::reductions:
      return {MPI_ERR_OP, "on a private communicator only MPI_Allreduce and MPI_Iallreduce reduce"};
    case Traffic::windows:
      return {MPI_ERR_COMM,
              "a private communicator has no windows, as accumulates are unprotected"};
    case Traffic::files:
      return {MPI_ERR_COMM,
              "collective I/O would pass a private communicator's data between ranks"};
    case Traffic::joins:
      return {MPI_ERR_COMM, "an intercommunicator cannot inherit privacy"};
    default:
      return {MPI_ERR_COMM,
              lakkos::detail::message("it would go unprotected on a private communicator. If its "
                                      "data are public, add ",
                                      name_of(traffic), " to LAKKOS_PRIVATE_ALLOW")};
  }
}

}  // namespace

int admit(MPI_Comm comm, Traffic traffic, const char* call, bool lasting) {
  try {
    if (const PrivateComm* const privacy = PrivateComm::of(comm)) {
      if ((traffic == Traffic::messages || traffic == Traffic::gathers) && mpi4py_is_loaded()) {
        throw MpiFailure(MPI_ERR_COMM,
                         "mpi4py builds its lower-case reductions from messages and gathers, so a "
                         "private communicator carries neither; use Allreduce on a buffer");
      }
      if (!privacy->settings().allows(traffic)) throw why_not(traffic);
      ++process().passed;
    } else if (escaped_the_world(comm)) {
      throw MpiFailure(MPI_ERR_COMM, "the world is private, and this did not inherit its privacy");
    } else if (lasting && comm != MPI_COMM_NULL && lasting_calls().find(comm) == nullptr) {
      lasting_calls().set(comm, std::make_shared<std::string>(call));
    }
    return MPI_SUCCESS;
  } catch (const std::exception&) {
    return refuse(comm, call, current_failure());
  }
}

void abort_if_peer_is_private(MPI_Comm local, int leader, MPI_Comm peer) {
  int rank = 0;
  if (local == MPI_COMM_NULL || MPI_Comm_rank(local, &rank) != MPI_SUCCESS) return;
  if (rank != leader || PrivateComm::of(peer) == nullptr) return;
  abort_job(
      "MPI_Intercomm_create has a private peer_comm, and an intercommunicator cannot inherit "
      "privacy");
}

void require_no_way_round(MPI_Comm comm) {
  if (const std::string* const call = lasting_calls().find(comm)) {
    throw lakkos::InvalidArgument(*call + " was called on it before; make a duplicate private");
  }
}

}  // namespace private_mpi
