#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/core/error.hpp>
#include <lakkos/privacy/detail/mpi_failure.hpp>

#include <mpi.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <string_view>

namespace lakkos::privacy::detail {

/// The collectives that a link uses. A library that intercepts them gives the ones beneath it.
struct MpiCalls {
  decltype(&MPI_Allreduce) allreduce = &MPI_Allreduce;
  decltype(&MPI_Allgather) allgather = &MPI_Allgather;
  decltype(&MPI_Bcast) bcast = &MPI_Bcast;
};

/// Blocking collectives on the application's own communicator. It needs no duplicate, since each
/// stands where the application made a collective call.
class MpiLink {
 public:
  explicit MpiLink(MPI_Comm comm, const MpiCalls& calls = {}) : comm_(comm), calls_(calls) {
    using lakkos::detail::require;
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    require(started != 0 && ended == 0, "MPI is not initialised, or is already finalised");
    require(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    require_mpi_success(MPI_Comm_test_inter(comm, &joins_two_groups));
    require(joins_two_groups == 0, "an intercommunicator cannot be private");
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &size_);
  }

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// For a duplicate, which need not be ready yet.
  [[nodiscard]] MpiLink on(MPI_Comm duplicate) const {
    MpiLink link = *this;
    link.comm_ = duplicate;
    return link;
  }

  void reduce(void* values, std::size_t count, MPI_Datatype type, MPI_Op op) const {
    require_mpi_success(
        calls_.allreduce(MPI_IN_PLACE, values, static_cast<int>(count), type, op, comm_));
  }

  /// `all` has an equal part for each rank, and this rank's is filled in.
  void gather(std::span<std::byte> all) const {
    const auto each = static_cast<int>(all.size() / static_cast<std::size_t>(size_));
    require_mpi_success(
        calls_.allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all.data(), each, MPI_BYTE, comm_));
  }

  [[nodiscard]] std::string text_of(int root, std::string text) const {
    auto length = static_cast<int>(text.size());
    require_mpi_success(calls_.bcast(&length, 1, MPI_INT, root, comm_));
    text.resize(static_cast<std::size_t>(length));
    require_mpi_success(calls_.bcast(text.data(), length, MPI_CHAR, root, comm_));
    return text;
  }

  /// Runs `work`, which must not communicate. If it throws on any rank, it throws on all: there
  /// what it threw, and elsewhere an `Elsewhere` with the lowest such rank's message.
  template <class Elsewhere = InvalidArgument, std::invocable Work>
  void together(const Work& work) const {
    std::exception_ptr thrown;
    std::string cause;
    try {
      work();
    } catch (const std::exception& error) {
      thrown = std::current_exception();
      cause = error.what();
    }
    int first = thrown ? rank_ : size_;
    reduce(&first, 1, MPI_INT, MPI_MIN);
    if (first != size_) cause = text_of(first, cause);
    if (thrown) std::rethrow_exception(thrown);  // whatever the wire says
    if (first == size_) return;
    throw Elsewhere(lakkos::detail::message("on rank ", first, ", ", cause));
  }

  /// Throws `InvalidArgument` on all ranks unless they have the same `lines`, and quotes the first
  /// that differs.
  void require_same(const std::string& lines) const {
    const std::string theirs = text_of(0, lines);
    together([&] {
      if (lines == theirs) return;
      std::size_t start = 0;
      for (std::size_t i = 0; i < lines.size() && i < theirs.size() && lines[i] == theirs[i]; ++i) {
        if (lines[i] == '\n') start = i + 1;
      }
      const auto line = [&](std::string_view text) {
        return text.substr(start, text.find('\n', start) - start);
      };
      throw InvalidArgument(lakkos::detail::message("the ranks disagree: rank ", rank_, " has ",
                                                    line(lines), ", but rank 0 has ",
                                                    line(theirs)));
    });
  }

 private:
  MPI_Comm comm_;
  MpiCalls calls_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace lakkos::privacy::detail
