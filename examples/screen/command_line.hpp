#pragma once

#include <optional>

#include "settings.hpp"

namespace screen {

/// The settings, or nothing once `--help` has been answered. Throws `lakkos::InvalidArgument`.
std::optional<Settings> parse_command_line(int argc, const char* const* argv);

}  // namespace screen
