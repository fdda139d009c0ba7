#pragma once

#include <lakkos/core/error.hpp>
#include <lakkos/core/version.hpp>
