#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/core/error.hpp>
#include <lakkos/privacy/budget.hpp>
#include <lakkos/privacy/chacha20.hpp>
#include <lakkos/privacy/detail/mpi_attribute.hpp>
#include <lakkos/privacy/detail/mpi_failure.hpp>
#include <lakkos/privacy/detail/mpi_link.hpp>
#include <lakkos/privacy/detail/mpi_plan.hpp>
#include <lakkos/privacy/detail/mpi_sums.hpp>
#include <lakkos/privacy/generator.hpp>
#include <lakkos/privacy/mechanism.hpp>
#include <lakkos/privacy/threat.hpp>

#include <mpi.h>

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

// A private sum with MPI's own interface, and no Kokkos.
namespace lakkos::privacy {
namespace detail {

struct MpiPrivacy {
  MpiLink link;
  MpiSums sums;
};

inline MpiAttribute<MpiPrivacy>& mpi_privacy() {
  static auto& attribute = *new MpiAttribute<MpiPrivacy>;
  return attribute;
}

/// Has `MPI_Finalize` close the budgets, which would otherwise forfeit the rest of their blocks.
inline void clear_mpi_privacy_at_the_end() {
  [[maybe_unused]] static const bool arranged = [] {
    const auto clear = [](MPI_Comm, int, void*, void*) {
      mpi_privacy().clear();
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    require_mpi_success(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clear, &key, nullptr));
    require_mpi_success(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
    return true;
  }();
}

}  // namespace detail

/// Opens `path.r` on rank r. Collective: if one rank cannot, it throws what `Budget::open` does,
/// and the others throw `InputError`.
[[nodiscard]] inline Budget open_budget(MPI_Comm comm, const std::filesystem::path& path) {
  const detail::MpiLink link(comm);
  std::optional<Budget> budget;
  link.together<InputError>(
      [&] { budget = Budget::open(detail::file_of_rank(path, link.rank())); });
  return *budget;
}

/// Lets `mpi_allreduce` be called on `comm`, until it is freed. The unit is the rank. MPI's own
/// calls stay as they are, and communicators made from `comm` are not private.
///
/// Collective. It throws on every rank if one has a bad argument, if they disagree on one, or if
/// `comm` is private already: `InvalidArgument`, or `CryptoError` if their identities differ.
template <Generator G = ChaCha20>
void make_private(MPI_Comm comm, const Threat& threat, Budget budget, const Mechanism& mechanism) {
  const detail::MpiLink link(comm);
  link.together([&] {
    lakkos::detail::require(detail::mpi_privacy().find(comm) == nullptr,
                            "the communicator is private already");
    detail::clear_mpi_privacy_at_the_end();
  });
  detail::MpiSums sums(detail::MpiPlan::agree<G>(link, threat, std::move(budget), mechanism));
  detail::mpi_privacy().set(
      comm, std::make_shared<detail::MpiPrivacy>(detail::MpiPrivacy{link, std::move(sums)}));
}

/// `MPI_Allreduce`, with each rank's values clipped as one, noise added, and the budget charged.
///
/// Both buffers must be in host memory, which is not checked. The unit is the rank, and a rank's
/// epsilon is not a record's: see docs/privacy.md#the-guarantee.
///
/// It takes `MPI_SUM` of floats or doubles, on a communicator from `make_private`.
/// Anything else is an error, as are a spent budget and ranks that disagree. Then every rank calls
/// the communicator's error handler, with a code whose `MPI_Error_string` names the cause, and
/// leaves `recvbuf` as it was. The first call of each size allocates.
inline int mpi_allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype,
                         MPI_Op op, MPI_Comm comm) {
  try {
    detail::MpiPrivacy* const privacy = detail::mpi_privacy().find(comm);
    if (privacy == nullptr) {
      throw detail::MpiFailure(MPI_ERR_COMM, "the communicator is not private: see make_private");
    }
    privacy->sums.all_reduce(privacy->link, {sendbuf, recvbuf, count, datatype, op},
                             [](const detail::MpiSum&) {});
    return MPI_SUCCESS;
  } catch (const std::exception&) {
    return detail::raise_on(comm, detail::current_failure());
  }
}

}  // namespace lakkos::privacy
