#pragma once

#include <cstdint>

namespace lakkos::privacy {

/// What a release hides: whether one of these took part.
enum class Unit : std::uint8_t {
  record,  ///< each is clipped by itself
  rank,    ///< all that a rank contributes to a call is clipped as one
};

}  // namespace lakkos::privacy
