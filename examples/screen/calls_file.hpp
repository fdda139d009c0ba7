#pragma once

#include <lakkos/screening/cohort_file.hpp>
#include <lakkos/screening/procedure.hpp>

#include <filesystem>

#include "settings.hpp"

namespace screen {

/// Throws `lakkos::InvalidArgument` if `path` is the cohort, or no place for a file. It is cheap,
/// so that a mistake shows before the work is done.
void check_calls_file(const std::filesystem::path& path, const std::filesystem::path& cohort_file);

/// Writes a row for each subject: the id, then a call and a probability for each disease. An
/// existing file is replaced whole or not at all.
void write_calls_file(const std::filesystem::path& path, const screening::Cohort& cohort,
                      const screening::Classification& result);

}  // namespace screen
