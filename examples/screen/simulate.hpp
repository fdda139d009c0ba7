#pragma once

#include <lakkos/screening/cohort_file.hpp>
#include <lakkos/screening/procedure.hpp>

#include "settings.hpp"

namespace screen {

/// Screens `cohort` in a laboratory that answers from its statuses, with seeded errors. Starts and
/// ends Kokkos, so a program can call it once.
screening::Classification simulate(const screening::Cohort& cohort, const Settings& settings);

}  // namespace screen
