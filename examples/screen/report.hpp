#pragma once

#include "settings.hpp"
#include "summary.hpp"

namespace screen {

/// Prints the report on stdout, as text or as JSON. Throws if it cannot be written.
void print_report(const Summary& summary, const Settings& settings);

/// Says on stderr why anyone is undecided.
void print_warnings(const Summary& summary, const Settings& settings);

}  // namespace screen
