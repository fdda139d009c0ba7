#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <lakkos/io/detail/text.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace lakkos::io::detail {

inline void check_size(std::size_t bytes, std::size_t max_bytes, std::string_view source) {
  if (bytes > max_bytes) {
    throw error_in(source, fmt::format("larger than the limit of {} bytes", max_bytes));
  }
}

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

/// Reads once from start to end, so that pipes work.
inline std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const auto unreadable = [&path]() -> InputError {
    const auto cause = std::generic_category().message(errno);
    return error_in(path.string(), "cannot be read: " + cause);
  };
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) throw unreadable();

  std::error_code unknown;
  const auto size = std::filesystem::file_size(path, unknown);
  if (!unknown) check_size(size, max_bytes, path.string());

  std::string bytes;
  std::string chunk(std::size_t{1} << 16, '\0');
  while (std::feof(file.get()) == 0) {
    const auto count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) {
      if (errno != EINTR) throw unreadable();
      std::clearerr(file.get());
    }
    check_size(bytes.size() + count, max_bytes, path.string());
    bytes.append(chunk, 0, count);
  }
  return bytes;
}

}  // namespace lakkos::io::detail
