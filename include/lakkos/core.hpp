#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/error.hpp>
#include <lakkos/core/version.hpp>
