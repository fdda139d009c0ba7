#pragma once

// The build reads the project's version from these lines.
#define LAKKOS_VERSION_MAJOR 0
#define LAKKOS_VERSION_MINOR 1
#define LAKKOS_VERSION_PATCH 0
