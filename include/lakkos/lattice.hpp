#pragma once

#include <lakkos/core.hpp>
#include <lakkos/lattice/containers.hpp>
#include <lakkos/lattice/queries.hpp>
#include <lakkos/lattice/ref.hpp>
#include <lakkos/lattice/subjects.hpp>
#include <lakkos/lattice/tiling.hpp>
#include <lakkos/lattice/transforms.hpp>
#include <lakkos/lattice/types.hpp>
#include <lakkos/lattice/update.hpp>
