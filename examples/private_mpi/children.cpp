// Communicators made from others. A private one's children are private, or they are not made.

#include <lakkos/core/detail/require.hpp>

#include <mpi.h>

#include <array>
#include <exception>
#include <memory>
#include <span>

#include "beneath.hpp"
#include "mpi4py.hpp"
#include "private_comm.hpp"
#include "process.hpp"
#include "requests.hpp"
#include "switches.hpp"

namespace private_mpi {
namespace {

/// After MPI's `call` has returned `code`.
int inherit(int code, const char* call, MPI_Comm parent, MPI_Comm* child) {
  if (code != MPI_SUCCESS || *child == MPI_COMM_NULL) return code;
  PrivateComm::reuse(*child);
  const PrivateComm* const privacy = PrivateComm::of(parent);
  if (privacy == nullptr) return code;
  try {
    const MpiLink link = link_on(*child);
    const Settings& settings = privacy->settings();
    lakkos::detail::require(settings.threat == Model::local || link.size() > *settings.colluders,
                            "a child of size ", link.size(), " is too small for ",
                            settings.colluders.value_or(0), " colluders: no honest rank is left");
    PrivateComm::attach(std::make_shared<PrivateComm>(link, settings, privacy->wishes()));
    return code;
  } catch (const std::exception&) {
    MPI_Comm_free(child);
    return refuse(parent, call, current_failure());
  }
}

int with_info(int code, const MPI_Comm* child, MPI_Info info) {
  if (code == MPI_SUCCESS) apply_info(*child, info);
  return code;
}

/// After MPI's `call` has returned `code`. It replaces the request by one that also covers ours.
int inherit_later(int code, const char* call, MPI_Comm parent, const MPI_Comm* child,
                  MPI_Request* request) {
  if (code != MPI_SUCCESS) return code;
  PrivateComm::reuse(*child);
  PrivateComm* const privacy = PrivateComm::of(parent);
  if (privacy == nullptr) return code;
  try {
    std::array<MPI_Request, 3> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL, *request};
    auto heir = std::make_shared<PrivateComm>(*privacy, *child, std::span(requests).first<2>());
    *request = follow(privacy->shared_from_this(), call, [heir, requests]() mutable {
      if (!all_complete(requests)) return false;
      PrivateComm::attach(heir);
      return true;
    });
    return code;
  } catch (const std::exception& error) {
    abort_job(error.what());  // the child cannot be freed yet
  }
}

int free_by(int (*real)(MPI_Comm*), MPI_Comm* comm) {
  if (comm == nullptr || *comm == MPI_COMM_WORLD || *comm == MPI_COMM_SELF) return real(comm);
  const auto privacy = PrivateComm::hold(*comm);
  if (!privacy) return real(comm);
  try {
    // Not in the attribute's callback: MPICH may run that later, from inside one of our own tests.
    privacy->close();
  } catch (const std::exception& error) {
    abort_job(error.what());
  }
  const int code = real(comm);
  if (code == MPI_SUCCESS) privacy->release();
  return code;
}

}  // namespace
}  // namespace private_mpi

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)

// The parent is the first parameter, and the child the last.
#define INHERIT(name, arity) \
  private_mpi::inherit(REAL(name)(ARGUMENTS_##arity), #name, a1, a##arity)
#define CHILD(name, arity) \
  INTERCEPT(name, PARAMETERS_##arity(name)) { return INHERIT(name, arity); }
#define CHILD_WITH_INFO(name, arity, info)                                  \
  INTERCEPT(name, PARAMETERS_##arity(name)) {                               \
    return private_mpi::with_info(INHERIT(name, arity), a##arity, a##info); \
  }

CHILD(MPI_Comm_create, 3)
CHILD(MPI_Comm_create_group, 4)
CHILD(MPI_Comm_split, 4)
CHILD(MPI_Cart_create, 6)
CHILD(MPI_Cart_sub, 3)
CHILD(MPI_Graph_create, 6)
CHILD(MPI_Intercomm_merge, 3)
CHILD_WITH_INFO(MPI_Comm_dup_with_info, 3, 2)
CHILD_WITH_INFO(MPI_Comm_split_type, 5, 4)
CHILD_WITH_INFO(MPI_Dist_graph_create, 9, 7)
CHILD_WITH_INFO(MPI_Dist_graph_create_adjacent, 10, 8)

INTERCEPT(MPI_Comm_dup, PARAMETERS_2(MPI_Comm_dup)) {
  if (private_mpi::is_hidden_duplicate(a2) && private_mpi::PrivateComm::of(a1) != nullptr) {
    private_mpi::drop_hidden_duplicate(a1);
    return private_mpi::refuse(
        a1, "mpi4py's lower-case reduction",
        {MPI_ERR_OP, "pickles cannot be protected; use Allreduce on a buffer"});
  }
  return INHERIT(MPI_Comm_dup, 2);
}

INTERCEPT(MPI_Comm_idup, PARAMETERS_3(MPI_Comm_idup)) {
  return private_mpi::inherit_later(REAL(MPI_Comm_idup)(ARGUMENTS_3), "MPI_Comm_idup", ARGUMENTS_3);
}

INTERCEPT(MPI_Comm_free, MPI_Comm* comm) { return private_mpi::free_by(REAL(MPI_Comm_free), comm); }

INTERCEPT(MPI_Comm_disconnect, MPI_Comm* comm) {
  return private_mpi::free_by(REAL(MPI_Comm_disconnect), comm);
}

#if MPI_VERSION >= 4
INTERCEPT(MPI_Comm_create_from_group, PARAMETERS_5(MPI_Comm_create_from_group)) {
  const int code = REAL(MPI_Comm_create_from_group)(ARGUMENTS_5);
  if (code == MPI_SUCCESS) private_mpi::PrivateComm::reuse(*a5);
  return code;
}

INTERCEPT(MPI_Comm_idup_with_info, PARAMETERS_4(MPI_Comm_idup_with_info)) {
  try {
    const auto asked = private_mpi::asked_by(a2, a1);
    const auto* const privacy = private_mpi::PrivateComm::of(a1);
    lakkos::detail::require(!asked || (privacy != nullptr && privacy->settings() == *asked),
                            "MPI_Comm_idup_with_info cannot switch privacy on, as that blocks");
  } catch (const std::exception& error) {
    private_mpi::abort_job(error.what());
  }
  return private_mpi::inherit_later(REAL(MPI_Comm_idup_with_info)(ARGUMENTS_4),
                                    "MPI_Comm_idup_with_info", a1, a3, a4);
}
#endif

// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
