#pragma once

#include <lakkos/screening/assay.hpp>
#include <lakkos/screening/procedure.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace screen {

namespace screening = lakkos::screening;

enum class Rule : std::uint8_t { information, halving, balanced };

inline constexpr std::array<std::string_view, 3> rule_names{"information", "halving", "balanced"};

inline std::string_view name(Rule rule) { return rule_names[static_cast<std::size_t>(rule)]; }

/// What the user asked for.
struct Settings {
  std::string cohort_file;            ///< empty for the synthetic cohort
  std::vector<std::string> diseases;  ///< empty for all of them
  Rule rule = Rule::information;
  screening::Assay assay;
  double dilution = 0;
  screening::Procedure procedure;
  std::uint64_t seed = 1;
  std::string calls_file;  ///< empty for none
  bool json = false;
  std::vector<std::string> kokkos_flags;
};

/// Halving is for one attribute, so it takes each disease in a run of its own.
inline std::size_t runs(Rule rule, std::size_t diseases) {
  return rule == Rule::halving ? diseases : 1;
}

}  // namespace screen
