#pragma once

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <filesystem>

namespace lakkos::test {

/// The path of a real data set under `LAKKOS_DATA_DIR`. Skips the running test if that is not set
/// or lacks the file: these sets belong to other people, and a user may have only some of them.
inline std::filesystem::path data_file(const std::filesystem::path& name) {
  const char* root = std::getenv("LAKKOS_DATA_DIR");
  if (root == nullptr || *root == '\0') SKIP("LAKKOS_DATA_DIR is not set");
  auto path = root / name;
  if (!std::filesystem::exists(path)) SKIP(path.string() << " does not exist");
  return path;
}

}  // namespace lakkos::test
