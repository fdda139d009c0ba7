#pragma once

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <lakkos/core/error.hpp>
#include <random>
#include <string>
#include <string_view>
#include <system_error>

namespace lakkos::test {

/// The message of the `InputError` that `read` throws, or "no error".
template <class Read>
std::string input_error(const Read& read) {
  try {
    static_cast<void>(read());
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

/// A file that holds `bytes` for as long as this lives.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view bytes)
      : path_(std::filesystem::temp_directory_path() / "lakkos-XXXXXX") {
    const int descriptor = mkstemp(path_.data());
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), path_);
    close(descriptor);
    std::ofstream(path_, std::ios::binary) << bytes;
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  TemporaryFile(TemporaryFile&&) = delete;
  TemporaryFile& operator=(TemporaryFile&&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// `bytes` after one to four random edits, most of which mean something to a reader of tables.
inline std::string mutate(std::string bytes, std::mt19937& random) {
  static constexpr auto tokens = std::to_array<std::string_view>({",",
                                                                  ";",
                                                                  "\t",
                                                                  "\"",
                                                                  "\"\"",
                                                                  "\n",
                                                                  "\r",
                                                                  " ",
                                                                  "%",
                                                                  ".",
                                                                  "-",
                                                                  "0",
                                                                  "e999",
                                                                  "nan",
                                                                  "id",
                                                                  "risk_",
                                                                  "sep=;\n",
                                                                  "\xFF\xFE",
                                                                  "\xEF\xBB\xBF",
                                                                  "\xC2\xA0",
                                                                  "\xC3"});
  for (auto edits = 1 + random() % 4; edits > 0; --edits) {
    const std::size_t at = random() % (bytes.size() + 1);
    const std::size_t length = 1 + random() % 12;
    switch (random() % 6) {
      case 0:
        bytes.erase(at, length);
        break;
      case 1:
        bytes.insert(random() % (bytes.size() + 1), bytes.substr(at, 4 * length));
        break;
      case 2:
        bytes.replace(at, 1, 1, static_cast<char>(random()));
        break;
      default:
        bytes.insert(at, tokens[random() % tokens.size()]);
    }
  }
  return bytes;
}

}  // namespace lakkos::test
