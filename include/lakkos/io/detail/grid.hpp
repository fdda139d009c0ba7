#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <lakkos/core/error.hpp>
#include <lakkos/io/detail/encoding.hpp>
#include <lakkos/io/detail/file.hpp>
#include <lakkos/io/detail/layout.hpp>
#include <lakkos/io/detail/numeral.hpp>
#include <lakkos/io/detail/records.hpp>
#include <lakkos/io/detail/text.hpp>
#include <lakkos/io/names.hpp>
#include <lakkos/io/table_options.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lakkos::io::detail {

inline constexpr std::string_view delimiters = ",;\t|";

/// A table's cells, and what is needed to read them and to say where they came from.
struct Grid {
  std::string source;
  std::size_t header_line = 0;
  std::vector<std::string> names;
  std::multimap<std::string, std::size_t> positions;  ///< by folded name

  std::string text;                       ///< every cell, row by row
  std::vector<std::uint32_t> bounds{0U};  ///< cell i is text[bounds[i], bounds[i + 1])
  std::vector<std::uint32_t> lines;       ///< by row

  std::vector<Habits> habits;  ///< by column
  char stated_mark = 0;        ///< the decimal mark in the options
  char usual_mark = 0;         ///< the one that the table as a whole suggests

  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const {
    const auto i = row * names.size() + column;
    return std::string_view(text).substr(bounds[i], bounds[i + 1] - bounds[i]);
  }

  void append(const Record& record) {
    lines.push_back(static_cast<std::uint32_t>(record.line));
    for (std::size_t column = 0; column < names.size(); ++column) {
      text += record.fields[column];
      bounds.push_back(static_cast<std::uint32_t>(text.size()));
      habits[column].learn(record.fields[column]);
    }
  }
};

inline void check(const TableOptions& options) {
  if (options.delimiter != 0 && delimiters.find(options.delimiter) == std::string_view::npos) {
    throw InvalidArgument("delimiter must be ',', ';', '\\t', '|' or 0");
  }
  if (options.decimal_mark != 0 && options.decimal_mark != '.' && options.decimal_mark != ',') {
    throw InvalidArgument("decimal_mark must be '.', ',' or 0");
  }
  // Decoding at most triples the size, so offsets fit in 32 bits.
  if (options.max_bytes > std::size_t{1} << 30) throw InvalidArgument("max_bytes is over 1 GiB");
  if (options.max_title_rows > 1000) throw InvalidArgument("max_title_rows is over 1000");
  if (!options.header && !options.required.empty()) {
    throw InvalidArgument("required names columns, but header is false");
  }
}

/// Removes Excel's `sep=;` from the first line, and returns its delimiter; or returns 0.
inline char consume_sep_line(std::string_view& text) {
  const auto line = text.substr(0, text.find_first_of("\r\n"));
  const auto hint = line.substr(line.starts_with('"') ? 1 : 0);
  if (hint.size() < 5 || fold_name(hint.substr(0, 4)) != "sep=") return 0;
  if (delimiters.find(hint[4]) == std::string_view::npos) return 0;
  text.remove_prefix(line.size());
  return hint[4];
}

/// Rows may end in more or fewer empty fields than the header, but only all alike. Where one row
/// differs, a stray delimiter has probably moved its values into the wrong columns.
inline void check_width(const Grid& grid, const Record& row, const Record& header,
                        std::size_t first_width) {
  const auto width = row.fields.size();
  const bool fits = width >= grid.names.size() && row.extent() <= header.fields.size();
  if (fits && width == first_width) return;

  const bool like_header = !fits || first_width == header.fields.size();
  const auto expected = like_header ? header.fields.size() : first_width;
  throw error_at(
      grid.source, row.line, grid.names, std::min(width, expected),
      fmt::format("the row has {} field{}, but {}line {} has {}", width, width == 1 ? "" : "s",
                  like_header ? "the header on " : "",
                  like_header ? header.line : std::size_t{grid.lines.front()}, expected));
}

inline void check_syntax(const Grid& grid, const Record& record) {
  if (!record.fault) return;
  throw error_at(grid.source, record.line, grid.names, record.fault->column, record.fault->cause);
}

inline void read_under_header(Grid& grid, RecordReader reader, std::size_t title_rows) {
  Record header;
  for (std::size_t i = 0; i <= title_rows; ++i) {
    if (!reader.next(header)) throw error_in(grid.source, "empty");
  }
  check_syntax(grid, header);
  grid.header_line = header.line;
  grid.names = header.fields;
  grid.names.resize(header.extent());
  grid.habits.resize(grid.names.size());
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    grid.positions.emplace(fold_name(grid.names[i]), i);
  }

  std::size_t first_width = 0;
  for (Record row; reader.next(row);) {
    check_syntax(grid, row);
    if (grid.lines.empty()) first_width = row.fields.size();
    check_width(grid, row, header, first_width);
    grid.append(row);
  }
}

/// A first pass finds the last column that any row fills, as rows may all end in a delimiter.
inline void read_without_header(Grid& grid, RecordReader reader) {
  std::size_t width = 0;
  std::size_t extent = 0;
  Record row;
  for (RecordReader scout = reader; scout.next(row);) {
    check_syntax(grid, row);
    const auto fields = row.fields.size();
    if (width == 0) {
      width = fields;
      grid.header_line = row.line;
    } else if (fields != width) {
      throw error_at(grid.source, row.line, {}, std::min(fields, width),
                     fmt::format("the row has {} field{}, but line {} has {}", fields,
                                 fields == 1 ? "" : "s", grid.header_line, width));
    }
    extent = std::max(extent, row.extent());
  }
  if (width == 0) throw error_in(grid.source, "empty");
  grid.names.resize(extent);
  grid.habits.resize(extent);
  while (reader.next(row)) grid.append(row);
}

inline char usual_mark(const std::vector<Habits>& columns, char delimiter) {
  if (delimiter == ',') return '.';
  bool point = false;
  bool comma = false;
  for (const Habits& habits : columns) {
    point |= habits.point.decimal;
    comma |= habits.comma.decimal;
  }
  if (point == comma) return 0;
  return point ? '.' : ',';
}

inline Grid parse_grid(std::string_view bytes, std::string_view source,
                       const TableOptions& options) {
  check(options);
  check_size(bytes.size(), options.max_bytes, source);
  const std::string decoded = decode(bytes, source);
  std::string_view text = decoded;
  const char declared = consume_sep_line(text);
  if (text.find_first_not_of(",;\t \r\n") == std::string_view::npos) {
    throw error_in(source, "empty");
  }
  const Layout layout =
      find_layout(text, options.delimiter != 0 ? options.delimiter : declared, options, source);

  Grid grid;
  grid.source = source;
  const RecordReader reader(text, layout.delimiter, options.max_columns);
  if (options.header) {
    read_under_header(grid, reader, layout.title_rows);
  } else {
    read_without_header(grid, reader);
  }
  grid.stated_mark = options.decimal_mark;
  grid.usual_mark = usual_mark(grid.habits, layout.delimiter);
  return grid;
}

}  // namespace lakkos::io::detail
