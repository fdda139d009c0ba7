#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/detail/mpi_failure.hpp>
#include <lakkos/privacy/terms.hpp>

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace lakkos::privacy::detail {

/// The arguments of one `MPI_Allreduce`.
struct MpiCall {
  const void* send = nullptr;
  void* receive = nullptr;
  std::int64_t count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;

  [[nodiscard]] const void* input() const { return send == MPI_IN_PLACE ? receive : send; }
};

/// 4 for a float and 8 for a double, by any of their C and Fortran names. Otherwise 0.
inline int real_bytes(MPI_Datatype type) {
  if (type == MPI_DOUBLE) return sizeof(double);
  if (type == MPI_FLOAT) return sizeof(float);
  if (type == MPI_DATATYPE_NULL) return 0;

  bool real = type == MPI_REAL || type == MPI_DOUBLE_PRECISION;
#if defined(MPI_REAL4) && defined(MPI_REAL8)
  real = real || type == MPI_REAL4 || type == MPI_REAL8;
#endif
  std::array<int, 3> unused{};
  int combiner = MPI_COMBINER_NAMED;
  if (!real) MPI_Type_get_envelope(type, unused.data(), &unused[1], &unused[2], &combiner);
  int bytes = 0;
  if (real || combiner == MPI_COMBINER_F90_REAL) MPI_Type_size(type, &bytes);
  return bytes == sizeof(float) || bytes == sizeof(double) ? bytes : 0;
}

/// Returns the bytes of one value. Throws `MpiFailure` for a call that cannot be protected.
inline int require_protectable(const MpiCall& call) {
  constexpr std::int64_t most_values = std::int64_t{1} << 30;
  if (call.op != MPI_SUM) {
    throw MpiFailure(MPI_ERR_OP, "a private communicator reduces with MPI_SUM and nothing else");
  }
  const int bytes = real_bytes(call.type);
  if (bytes == 0) {
    std::string name(MPI_MAX_OBJECT_NAME, '\0');
    int length = 0;
    if (call.type != MPI_DATATYPE_NULL) MPI_Type_get_name(call.type, name.data(), &length);
    name.resize(static_cast<std::size_t>(length));
    throw MpiFailure(MPI_ERR_TYPE, "a private communicator sums floats and doubles, not " +
                                       (name.empty() ? "this datatype" : name));
  }
  if (call.count < 0 || call.count > most_values) {
    throw MpiFailure(MPI_ERR_COUNT, lakkos::detail::message(
                                        "a private sum has 0 to 2^30 values, not ", call.count));
  }
  const bool missing = call.send == nullptr || call.receive == nullptr;
  if (call.receive == MPI_IN_PLACE || (call.count > 0 && missing)) {
    throw MpiFailure(MPI_ERR_BUFFER, "a buffer is null, or MPI_IN_PLACE is to receive");
  }
  return bytes;
}

/// What the ranks compare about each call. Its size is fixed, so it matches whatever they passed.
class MpiHeader {
 public:
  static constexpr int size = 5;

  /// Says what this rank will send.
  void describe(std::int64_t count, int value_bytes) {
    count_ = count;
    value_bytes_ = value_bytes;
    words_ = {count, -count, value_bytes, -value_bytes, words_.back()};
  }

  /// Says that this rank refuses, because of the exception that is being handled.
  void refuse(int rank) {
    own_ = current_failure();
    const auto all = causes();
    const auto* cause = std::ranges::find(all, own_->error_class(), &Cause::error_class);
    std::int64_t index = cause == all.end() ? other : cause - all.begin();
    if (handling_spent_budget()) index = spent;
    words_.back() = (std::int64_t{1} << 40) - (std::int64_t{rank} << 8) - index;
  }

  /// This rank's own, whatever the wire says.
  [[nodiscard]] int value_bytes() const { return value_bytes_; }
  [[nodiscard]] const std::optional<MpiFailure>& own_failure() const { return own_; }

  /// To be reduced in place, as `size` of `MPI_INT64_T` with `MPI_MAX`.
  [[nodiscard]] std::int64_t* data() { return words_.data(); }

  /// Once reduced: whether all ranks described the same as this one.
  [[nodiscard]] bool alike() const {
    return words_[0] == count_ && words_[1] == -count_ && words_[2] == value_bytes_ &&
           words_[3] == -value_bytes_;
  }

  /// Once reduced: why the call fails. On a sound wire it does so on all ranks or on none.
  [[nodiscard]] std::optional<MpiFailure> failure() const {
    using lakkos::detail::message;
    if (own_) return own_;
    if (words_.back() != 0) {
      const std::int64_t refusal = (std::int64_t{1} << 40) - words_.back();
      const Cause cause = causes().at(static_cast<std::size_t>(refusal & 255) % causes().size());
      return MpiFailure(cause.error_class, message("rank ", refusal >> 8, " ", cause.words));
    }
    if (words_[0] != -words_[1]) {
      return MpiFailure(MPI_ERR_COUNT, message("the ranks disagree on the count: from ", -words_[1],
                                               " to ", words_[0]));
    }
    if (words_[2] != -words_[3]) {
      return MpiFailure(MPI_ERR_TYPE, "the ranks disagree on the datatype: floats or doubles");
    }
    if (alike()) return std::nullopt;
    return MpiFailure(MPI_ERR_OTHER, "the wire altered this rank's count or datatype");
  }

 private:
  struct Cause {
    int error_class;
    const char* words;
  };
  static constexpr std::int64_t other = 0;
  static constexpr std::int64_t spent = 1;

  static std::array<Cause, 8> causes() {
    return {{{MPI_ERR_OTHER, "could not charge its budget or draw its noise"},
             {MPI_ERR_OTHER, "has spent its budget"},
             {MPI_ERR_OP, "passed an operation other than MPI_SUM"},
             {MPI_ERR_TYPE, "passed a datatype other than float or double"},
             {MPI_ERR_COUNT, "passed a count outside 0 to 2^30"},
             {MPI_ERR_BUFFER, "passed a bad buffer"},
             {MPI_ERR_ARG, "cannot protect this count with its parameters and budget"},
             {MPI_ERR_NO_MEM, "is out of memory"}}};
  }

  static bool handling_spent_budget() {
    try {
      throw;
    } catch (const BudgetSpent&) {
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  std::array<std::int64_t, size> words_{};
  std::int64_t count_ = 0;
  int value_bytes_ = 0;
  std::optional<MpiFailure> own_;
};

}  // namespace lakkos::privacy::detail
