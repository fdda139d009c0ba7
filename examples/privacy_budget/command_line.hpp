#pragma once

#include <lakkos/privacy/stage.hpp>

#include <cstdint>
#include <optional>

namespace privacy_budget {

struct Question {
  lakkos::privacy::Stage stage;
  double delta = 1e-5;
  /// If set, the noise multiplier is solved for.
  std::optional<double> target_epsilon;
  /// If set, the noise is shared out over this many ranks.
  std::optional<std::int64_t> ranks;
  std::int64_t colluders = 0;
  bool built_in = false;
  bool json = false;
};

/// Gives nothing after printing the help. The accountant checks the ranges of its own arguments.
std::optional<Question> parse_command_line(int argc, const char* const* argv);

}  // namespace privacy_budget
