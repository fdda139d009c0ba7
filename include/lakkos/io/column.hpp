#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <lakkos/core/error.hpp>
#include <lakkos/io/detail/grid.hpp>
#include <lakkos/io/detail/numeral.hpp>
#include <lakkos/io/detail/text.hpp>
#include <lakkos/io/detail/words.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace lakkos::io {

/// One column of a `Table`, whose cells it keeps alive. It is cheap to copy.
///
/// A cell is converted when it is asked for. One that is missing or does not convert throws an
/// `InputError` that names the file, line and column. A row past the end is an `InvalidArgument`.
class Column {
 public:
  /// As the header spells it.
  [[nodiscard]] const std::string& name() const { return grid_->names[index_]; }
  [[nodiscard]] std::size_t size() const { return grid_->lines.size(); }

  /// The line on which the row starts, counted from 1.
  [[nodiscard]] std::size_t line(std::size_t row) const { return grid_->lines[checked(row)]; }

  /// The cell in UTF-8, without quotes or padding. It may be empty.
  [[nodiscard]] std::string_view text(std::size_t row) const {
    return grid_->cell(checked(row), index_);
  }

  /// Whether the cell is empty, or holds a placeholder such as NA, null or a dash.
  [[nodiscard]] bool missing(std::size_t row) const {
    if (text(row) == "-") return !habits().plus;
    return detail::is_one_of(detail::words_for_missing, text(row));
  }

  /// A finite number: 0.05, "0,05", 5e-2, 5% or "1,234.5", whatever the locale.
  [[nodiscard]] double number(std::size_t row) const {
    const auto value = detail::value_of<double>(numeral(row));
    if (!value) throw wrong(row, "is out of range");
    return *value + 0.0;  // turns -0 into 0
  }

  /// A number from 0 to 1.
  [[nodiscard]] double probability(std::size_t row) const {
    const double value = number(row);
    if (value < 0 || value > 1) throw wrong(row, "is not between 0 and 1, or 0% and 100%");
    return value;
  }

  /// A whole number: 12, 12.0 or 1.2e1.
  [[nodiscard]] std::int64_t integer(std::size_t row) const {
    if (const auto exact = detail::value_of<std::int64_t>(numeral(row))) return *exact;
    const double value = number(row);
    if (value != std::trunc(value)) throw wrong(row, "is not a whole number");
    if (std::abs(value) >= 0x1p53) throw wrong(row, "is out of range");
    return static_cast<std::int64_t>(value);
  }

  /// 1 or 0, true or false, yes or no, positive or negative, and the like, in any case.
  [[nodiscard]] bool boolean(std::size_t row) const {
    if (missing(row)) throw absent(row);
    if (detail::is_one_of(detail::words_for_no, text(row))) return false;
    if (detail::is_one_of(detail::words_for_yes, text(row))) return true;
    for (const char mark : {'.', ','}) {
      const auto plain = detail::plain_numeral(text(row), mark);
      const auto value = plain ? detail::value_of<double>(*plain).value_or(-1) : -1;
      if (value == 0 || value == 1) return value == 1;
    }
    throw wrong(row, "is not 1 or 0, yes or no, true or false, positive or negative");
  }

  /// Every cell as text, so 007 and 7 differ. None may be empty, span lines or repeat another, and
  /// the last may not be a word such as "Total".
  [[nodiscard]] std::vector<std::string> ids() const {
    if (size() > 0 && detail::is_one_of(detail::words_for_summary, text(size() - 1))) {
      throw wrong(size() - 1, "marks a summary and is not an id; remove the row");
    }
    std::vector<std::string> all;
    all.reserve(size());
    std::unordered_map<std::string_view, std::size_t> rows(size());
    for (std::size_t row = 0; row < size(); ++row) {
      if (text(row).empty()) throw absent(row);
      if (detail::count_line_ends(text(row)) > 0) throw wrong(row, "has a line break in it");
      const auto [first, is_new] = rows.emplace(text(row), row);
      if (!is_new) throw wrong(row, fmt::format("is already on line {}", line(first->second)));
      all.emplace_back(text(row));
    }
    return all;
  }

  /// An error to throw for a rule of your own, with the file, line and column before `cause`.
  [[nodiscard]] InputError error(std::size_t row, std::string_view cause) const {
    return detail::error_at(grid_->source, line(row), grid_->names, index_, cause);
  }

 private:
  friend class Table;

  Column(std::shared_ptr<const detail::Grid> grid, std::size_t index)
      : grid_(std::move(grid)), index_(index) {}

  [[nodiscard]] const detail::Habits& habits() const { return grid_->habits[index_]; }

  [[nodiscard]] std::size_t checked(std::size_t row) const {
    if (row < size()) return row;
    throw InvalidArgument(fmt::format("no row {} in a table of {} rows", row, size()));
  }

  [[nodiscard]] std::string numeral(std::size_t row) const {
    const auto [by_point, by_comma] = detail::Readings(text(row));
    if (!by_point && !by_comma) throw missing(row) ? absent(row) : wrong(row, "is not a number");
    if (!by_comma) return *by_point;
    if (!by_point || by_point == by_comma) return *by_comma;

    if (grid_->stated_mark != 0) return grid_->stated_mark == '.' ? *by_point : *by_comma;
    const char mark = text(row).find('.') != std::string_view::npos ? '.' : ',';
    const auto& as_decimal = mark == '.' ? *by_point : *by_comma;
    const auto& as_thousands = mark == '.' ? *by_comma : *by_point;
    const auto use = mark == '.' ? habits().point : habits().comma;
    const auto other = mark == '.' ? habits().comma : habits().point;
    if (use.decimal != use.thousands) return use.decimal ? as_decimal : as_thousands;
    if (!use.thousands && !other.decimal && mark == grid_->usual_mark) return as_decimal;
    throw wrong(row, fmt::format("is ambiguous; write {} or {}0", as_thousands, text(row)));
  }

  [[nodiscard]] InputError wrong(std::size_t row, std::string_view predicate) const {
    return error(row, fmt::format("{} {}", detail::quote(text(row)), predicate));
  }

  [[nodiscard]] InputError absent(std::size_t row) const {
    return text(row).empty() ? error(row, "the value is missing")
                             : wrong(row, "stands for a missing value");
  }

  std::shared_ptr<const detail::Grid> grid_;
  std::size_t index_;
};

}  // namespace lakkos::io
