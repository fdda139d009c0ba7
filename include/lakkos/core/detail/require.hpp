#pragma once

#include <lakkos/core/error.hpp>

#include <locale>
#include <sstream>
#include <string>

namespace lakkos::detail {

template <class... Parts>
std::string message(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(15);
  (text << ... << parts);
  return text.str();
}

/// Throws `InvalidArgument` unless `condition` holds. The message is only built on failure.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) throw InvalidArgument(message(parts...));
}

/// False for NaN too.
constexpr bool is_probability(double value) { return value >= 0 && value <= 1; }

}  // namespace lakkos::detail
