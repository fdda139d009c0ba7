#pragma once

#include <algorithm>
#include <array>
#include <lakkos/io/names.hpp>
#include <span>
#include <string_view>

namespace lakkos::io::detail {

inline constexpr auto words_for_missing = std::to_array<std::string_view>(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "?", "."});

// Spreadsheets save their logical values in the user's language.
inline constexpr auto words_for_yes =
    std::to_array<std::string_view>({"1", "true", "t", "yes", "y", "positive", "pos", "p", "+",
                                     "detected", "reactive", "wahr", "vrai", "verdadero"});
inline constexpr auto words_for_no = std::to_array<std::string_view>(
    {"0", "false", "f", "no", "n", "negative", "neg", "-", "not_detected", "nonreactive",
     "non-reactive", "non_reactive", "falsch", "faux", "falso"});

inline constexpr auto words_for_summary =
    std::to_array<std::string_view>({"total", "total:", "totals", "grand_total", "sum", "average"});

inline bool is_one_of(std::span<const std::string_view> words, std::string_view text) {
  return std::find(words.begin(), words.end(), fold_name(text)) != words.end();
}

}  // namespace lakkos::io::detail
