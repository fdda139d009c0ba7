#pragma once

#include <lakkos/io/detail/text.hpp>
#include <string>
#include <string_view>

namespace lakkos::io {

/// The form in which names are compared: trimmed, with ASCII and Latin-1 letters in lower case, and
/// one underscore for each run of spaces and underscores. " Risk  HSV2" becomes "risk_hsv2".
[[nodiscard]] inline std::string fold_name(std::string_view name) {
  std::string folded;
  for (name = detail::trim(name); !name.empty();) {
    if (detail::consume_blank(name) || detail::consume(name, "_")) {
      if (!folded.ends_with('_')) folded += '_';
      continue;
    }
    const auto byte = static_cast<unsigned char>(name.front());
    // In UTF-8 the Latin-1 capitals are C3 80 to C3 9E, but for the multiplication sign.
    const bool capital = folded.ends_with('\xC3') ? byte >= 0x80 && byte <= 0x9E && byte != 0x97
                                                  : byte >= 'A' && byte <= 'Z';
    folded += static_cast<char>(capital ? byte + ('a' - 'A') : byte);
    name.remove_prefix(1);
  }
  return folded;
}

}  // namespace lakkos::io
