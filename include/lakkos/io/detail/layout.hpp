#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <lakkos/io/detail/numeral.hpp>
#include <lakkos/io/detail/records.hpp>
#include <lakkos/io/detail/text.hpp>
#include <lakkos/io/names.hpp>
#include <lakkos/io/table_options.hpp>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace lakkos::io::detail {

/// What the search for the header keeps of a record.
struct Shape {
  std::size_t line = 0;
  std::string kinds;  ///< for each field: 'n' for a number, 't' for other text, ' ' for nothing
  std::size_t filled = 0;
  bool names_required = false;

  [[nodiscard]] bool has_number() const { return kinds.find('n') != std::string::npos; }

  /// How many columns it would name. R and pandas leave the first, of row labels, without a name.
  [[nodiscard]] std::size_t named() const { return filled + (kinds.starts_with(' ') ? 1U : 0U); }
};

inline std::vector<Shape> first_shapes(std::string_view text, char delimiter,
                                       const TableOptions& options) {
  constexpr std::size_t rows_of_evidence = 50;
  std::set<std::string> required;
  for (const auto& name : options.required) required.insert(fold_name(name));

  std::vector<Shape> shapes;
  RecordReader reader(text, delimiter, options.max_columns);
  Record record;
  while (shapes.size() < options.max_title_rows + rows_of_evidence && reader.next(record)) {
    Shape& shape = shapes.emplace_back();
    auto absent = required;
    for (const auto& field : record.fields) {
      if (field.empty()) {
        shape.kinds += ' ';
      } else {
        shape.kinds += Readings(field).any() ? 'n' : 't';
        ++shape.filled;
      }
      if (!absent.empty()) absent.erase(fold_name(field));
    }
    shape.line = record.line;
    shape.names_required = !required.empty() && absent.empty();
  }
  return shapes;
}

/// The rows from the first on that are as wide as it is, less those that are not; or 0 if the first
/// is a title, which fills one cell, or fewer than most rows below it do.
inline std::ptrdiff_t support(std::span<const Shape> rows) {
  const Shape& header = rows.front();
  const auto names = header.named();
  std::ptrdiff_t fitting = 0;
  std::ptrdiff_t fuller = 0;
  for (const Shape& row : rows) {
    fitting += row.kinds.size() == header.kinds.size() ? 1 : 0;
    fuller += row.filled > names ? 1 : 0;
  }
  return names < 2 || 2 * fuller >= std::ssize(rows) ? 0 : 2 * fitting - std::ssize(rows);
}

/// One way to read a text, and the evidence for it.
struct Layout {
  enum class Basis { first_row, shape, names };

  char delimiter = ',';
  std::size_t title_rows = 0;
  std::size_t width = 0;
  Basis basis = Basis::first_row;
  std::ptrdiff_t support = 0;
  std::size_t stray_line = 0;  ///< of a row that looks like data, right above the header

  [[nodiscard]] std::tuple<Basis, std::ptrdiff_t, std::size_t> rank() const {
    return {basis, support, width};
  }
};

inline Layout layout_under(char delimiter, std::string_view text, const TableOptions& options) {
  using Basis = Layout::Basis;
  const auto shapes = first_shapes(text, delimiter, options);
  Layout best{.delimiter = delimiter, .width = shapes.empty() ? 0 : shapes[0].kinds.size()};
  bool below_columns = false;
  for (std::size_t i = 0; i < std::min(shapes.size(), options.max_title_rows + 1); ++i) {
    const Shape& row = shapes[i];
    // A title such as "ID,Plate 7" can hold the required names too, but the header holds more.
    const bool names_more = !row.has_number() && row.filled > shapes[best.title_rows].named();
    if (row.names_required && (best.basis != Basis::names || names_more)) {
      best = {delimiter, i, row.kinds.size(), Basis::names};
    }
    // Without this, a header that is too short would pass for a title, and data for the header.
    const bool is_data = below_columns && row.has_number();
    const Layout by_shape{delimiter, i, row.kinds.size(), Basis::shape,
                          support(std::span(shapes).subspan(i))};
    if (!is_data && by_shape.support > 1 && by_shape.rank() > best.rank()) best = by_shape;
    below_columns |= row.filled > 1;
  }
  if (const auto i = best.title_rows; i > 0 && i + 1 < shapes.size()) {
    const Shape& above = shapes[i - 1];
    if (above.filled > 2 && above.has_number() && above.kinds == shapes[i + 1].kinds) {
      best.stray_line = above.line;
    }
  }
  return best;
}

/// Only the rows speak for a delimiter here: it splits them alike, and at best into numbers alone.
inline Layout headless_layout_under(char delimiter, std::string_view text,
                                    const TableOptions& options) {
  const auto shapes = first_shapes(text, delimiter, options);
  Layout layout{.delimiter = delimiter};
  if (shapes.empty() || shapes[0].kinds.size() < 2) return layout;
  bool only_numbers = true;
  for (const Shape& row : shapes) {
    layout.support += row.kinds.size() == shapes[0].kinds.size() ? 2 : 0;
    only_numbers &= row.kinds.find('t') == std::string::npos;
  }
  layout.support += only_numbers ? 1 : 0;
  // More columns are no evidence, since decimal commas make them too.
  layout.width = 2;
  return layout;
}

/// Finds the delimiter, unless it is given, and the header.
inline Layout find_layout(std::string_view text, char delimiter, const TableOptions& options,
                          std::string_view source) {
  std::vector<Layout> layouts;
  for (const char candidate : delimiter != 0 ? std::string(1, delimiter) : ",;\t") {
    layouts.push_back(options.header ? layout_under(candidate, text, options)
                                     : headless_layout_under(candidate, text, options));
  }
  const Layout& best = *std::max_element(
      layouts.begin(), layouts.end(),
      [](const Layout& a, const Layout& b) -> bool { return a.rank() < b.rank(); });
  for (const Layout& other : layouts) {
    if (&other != &best && other.rank() == best.rank() && best.width > 1) {
      throw error_in(source, fmt::format("both {:?} and {:?} could be the delimiter; name it in a "
                                         "first line such as sep=;",
                                         best.delimiter, other.delimiter));
    }
  }
  if (best.stray_line != 0) {
    throw error_at(source, best.stray_line, "data above the header; move the header to the top");
  }
  return best;
}

}  // namespace lakkos::io::detail
