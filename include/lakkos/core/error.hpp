#pragma once

#include <new>
#include <stdexcept>
#include <string>

namespace lakkos {

/// The base of every exception that lakkos throws.
///
/// Each error also derives from the standard exception that fits it. This base does not: an
/// `OutOfMemory` would then hold two `std::exception`s, and a handler for those would miss it.
class Error {
 public:
  virtual ~Error() = default;
  [[nodiscard]] virtual const char* what() const noexcept = 0;

 protected:
  Error() = default;
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;
};

namespace detail {

template <class Standard>
class ErrorAs : public Standard, public Error {
 public:
  explicit ErrorAs(const std::string& message) : Standard(message) {}
  [[nodiscard]] const char* what() const noexcept override { return Standard::what(); }
};

}  // namespace detail

/// An argument breaks the contract of the call.
class InvalidArgument : public detail::ErrorAs<std::invalid_argument> {
 public:
  using ErrorAs::ErrorAs;
};

/// A file cannot be read, or what it holds is wrong or ambiguous.
class InputError : public detail::ErrorAs<std::runtime_error> {
 public:
  using ErrorAs::ErrorAs;
};

/// A request needs more memory than there is.
class OutOfMemory : public std::bad_alloc, public Error {
 public:
  OutOfMemory(const std::string& message, double bytes_needed)
      : message_(message), bytes_needed_(bytes_needed) {}

  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

  /// A floating-point count, because a refused request can exceed 2^64 bytes.
  [[nodiscard]] double bytes_needed() const noexcept { return bytes_needed_; }

 private:
  std::runtime_error message_;  // unlike a string, it is copied without throwing
  double bytes_needed_;
};

}  // namespace lakkos
