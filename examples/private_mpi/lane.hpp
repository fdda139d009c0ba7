#pragma once

// The non-blocking sums of one private communicator.
//
// MPI_Iallreduce must not wait for other ranks, and must finish without their calling us again. So
// the header and the data start at once, before the ranks know that they agree. Messages of unequal
// length would then corrupt MPI's memory, so the data go in packets of one size, on a duplicate for
// each width of word. Ranks that disagree leave those duplicates out of step, and the lane broken.

#include <lakkos/privacy/detail/mpi_sums.hpp>

#include <mpi.h>

#include <array>
#include <cstddef>
#include <deque>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "beneath.hpp"

namespace private_mpi {

using lakkos::privacy::detail::MpiSum;
using lakkos::privacy::detail::MpiSums;

/// One call, from its start until it has a result or a failure.
struct Flight {
  MpiCall call;
  std::shared_ptr<MpiSum> sum;  ///< null if nothing was sent
  lakkos::privacy::detail::MpiHeader header;
  MPI_Request header_request = MPI_REQUEST_NULL;
  std::vector<std::byte> wire;
  std::vector<MPI_Request> packets;

  std::optional<MpiFailure> refusal;  ///< this rank's, known from the start
  bool landed = false;
  std::optional<MpiFailure> failure;
};

class Lane {
 public:
  /// Collective.
  Lane(const MpiLink& link, MpiSums sums);

  /// For a duplicate of the parent's communicator, once `requests` complete. It waits only for the
  /// parent's flights, which say whether the carriers are in step, and throws if they outlast the
  /// patience.
  Lane(Lane& parent, MPI_Comm duplicate, std::span<MPI_Request, 2> requests);

  std::shared_ptr<const Flight> start(const MpiCall& call);

  /// Makes progress, and says whether `flight` has landed.
  bool test(const Flight& flight);

  /// False if that takes longer than `seconds`.
  bool land_all(double seconds = std::numeric_limits<double>::infinity());

  /// Collective, as the communicator is freed.
  void close();

 private:
  static constexpr std::size_t packet_bytes = std::size_t{1} << 15;

  void send(Flight& flight);
  void advance();
  bool land(const std::shared_ptr<Flight>& flight);

  MpiLink link_;
  MpiSums sums_;
  std::array<MPI_Comm, 2> carriers_{MPI_COMM_NULL, MPI_COMM_NULL};  // of 32-bit and 64-bit words
  std::mutex mutex_;
  std::deque<std::shared_ptr<Flight>> flights_;
  bool broken_ = false;
};

}  // namespace private_mpi
