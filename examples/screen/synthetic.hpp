#pragma once

#include <string>

namespace screen {

/// The text of a cohort file: 4,000 invented subjects with two diseases, the same everywhere.
std::string synthetic_cohort();

}  // namespace screen
