#pragma once

#include <lakkos/core/error.hpp>

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace lakkos::privacy::detail {

/// An error on its way to a communicator's error handler.
class MpiFailure : public lakkos::detail::ErrorAs<std::runtime_error> {
 public:
  MpiFailure(int error_class, const std::string& message)
      : ErrorAs(message), error_class_(error_class) {}

  [[nodiscard]] int error_class() const { return error_class_; }

 private:
  int error_class_;
};

inline std::string mpi_error_text(int code) {
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  text.resize(static_cast<std::size_t>(length));
  return text;
}

inline void require_mpi_success(int code) {
  if (code == MPI_SUCCESS) return;
  int error_class = MPI_ERR_OTHER;
  MPI_Error_class(code, &error_class);
  throw MpiFailure(error_class, "MPI failed: " + mpi_error_text(code));
}

/// `wanted`, or a class of our own where a code added to one of MPI's loses its message, as in
/// MPICH 4.0.
inline int mpi_class_with_messages(int wanted) {
  static const int own = [] {
    int code = 0;
    int added = MPI_SUCCESS;
    MPI_Add_error_code(MPI_ERR_OTHER, &code);
    MPI_Add_error_string(code, "lakkos");
    if (mpi_error_text(code) != "lakkos") MPI_Add_error_class(&added);
    return added;
  }();
  return own != MPI_SUCCESS ? own : wanted;
}

/// An error code for which `MPI_Error_string` gives the failure's message.
///
/// MPI never takes a code back, so those of a class are used in turn.
inline int mpi_error_code(const MpiFailure& failure) {
  constexpr std::size_t codes_of_a_class = 8;
  struct Ring {
    std::vector<int> codes;
    std::size_t turns = 0;
  };
  static std::mutex mutex;
  static auto& rings = *new std::map<int, Ring>;  // MPI may be called while statics are destroyed

  const std::scoped_lock lock(mutex);
  const int error_class = mpi_class_with_messages(failure.error_class());
  Ring& ring = rings[error_class];
  if (ring.codes.size() < codes_of_a_class) {
    int code = 0;
    if (MPI_Add_error_code(error_class, &code) != MPI_SUCCESS) return failure.error_class();
    ring.codes.push_back(code);
  }
  const int code = ring.codes[ring.turns++ % ring.codes.size()];
  std::string text = std::string("lakkos: ") + failure.what();
  text.resize(std::min<std::size_t>(text.size(), MPI_MAX_ERROR_STRING - 1));
  MPI_Add_error_string(code, text.c_str());
  return code;
}

/// Calls the error handler of `comm`, and returns the code if that returns.
inline int raise_on(MPI_Comm comm, const MpiFailure& failure) {
  const int code = mpi_error_code(failure);
  MPI_Comm_call_errhandler(comm == MPI_COMM_NULL ? MPI_COMM_WORLD : comm, code);
  return code;
}

/// The exception that is being handled, as an `MpiFailure`.
inline MpiFailure current_failure() {
  try {
    throw;
  } catch (const MpiFailure& failure) {
    return failure;
  } catch (const std::bad_alloc& error) {
    return {MPI_ERR_NO_MEM, error.what()};
  } catch (const std::invalid_argument& error) {
    return {MPI_ERR_ARG, error.what()};
  } catch (const std::exception& error) {
    return {MPI_ERR_OTHER, error.what()};
  }
}

}  // namespace lakkos::privacy::detail
