#pragma once

#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <lakkos/io/detail/text.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace lakkos::io::detail {

struct CloseConverter {
  void operator()(iconv_t converter) const { iconv_close(converter); }
};

struct Decoded {
  std::string text;  ///< UTF-8, up to the first byte that is not valid
  bool complete = false;
};

inline Decoded convert(std::string_view bytes, const char* encoding, std::string_view source) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw error_in(source, fmt::format("this system's iconv cannot read {}", encoding));
  }
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, CloseConverter> owner(converter);

  Decoded decoded;
  decoded.text.reserve(bytes.size());
  std::string chunk(std::size_t{1} << 16, '\0');
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): iconv only reads it
  char* in = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  for (bool more = left > 0; more;) {
    char* out = chunk.data();
    std::size_t room = chunk.size();
    more =
        iconv(converter, &in, &left, &out, &room) == static_cast<std::size_t>(-1) && errno == E2BIG;
    decoded.text.append(chunk.data(), out);
  }
  decoded.complete = left == 0;
  return decoded;
}

/// The encoding that the first bytes give away, or null.
inline const char* evident_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return "UTF-8";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (bytes.size() < 2 || (bytes[0] == 0) == (bytes[1] == 0)) return nullptr;
  return bytes[0] == 0 ? "UTF-16BE" : "UTF-16LE";
}

inline void refuse_containers(std::string_view bytes, std::string_view source) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw error_in(source, "a workbook or an archive, not text; save the sheet as CSV");
  }
  if (bytes.starts_with("\x1F\x8B")) throw error_in(source, "compressed; unpack it with gunzip");
}

/// The text in UTF-8, without a byte-order mark.
inline std::string decode(std::string_view bytes, std::string_view source) {
  refuse_containers(bytes, source);
  const char* encoding = evident_encoding(bytes);
  auto decoded = convert(bytes, encoding != nullptr ? encoding : "UTF-8", source);
  if (!decoded.complete && encoding == nullptr) decoded = convert(bytes, "WINDOWS-1252", source);

  std::string text = std::move(decoded.text);
  if (const auto nul = text.find('\0'); nul != std::string::npos) {
    throw error_at(source, count_line_ends(std::string_view(text).substr(0, nul)) + 1,
                   "binary data, not text; save the table as CSV in UTF-8");
  }
  if (!decoded.complete) {
    throw error_at(source, count_line_ends(text) + 1,
                   fmt::format("not valid {}; save the table as CSV in UTF-8",
                               encoding != nullptr ? encoding : "UTF-8 or Windows-1252"));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.ends_with('\x1A')) text.pop_back();  // the end-of-file mark of DOS's `copy`
  return text;
}

}  // namespace lakkos::io::detail
