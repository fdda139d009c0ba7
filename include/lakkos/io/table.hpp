#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <iterator>
#include <lakkos/core/error.hpp>
#include <lakkos/io/column.hpp>
#include <lakkos/io/detail/file.hpp>
#include <lakkos/io/detail/grid.hpp>
#include <lakkos/io/detail/text.hpp>
#include <lakkos/io/names.hpp>
#include <lakkos/io/table_options.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lakkos::io {

/// Delimited text, usually under a header, as people and spreadsheets save it.
///
/// A table never changes, is cheap to copy, and can be read from many threads at once.
class Table {
 public:
  /// Parses `bytes`, which errors will call `source`, in linear time and memory.
  ///
  /// Throws `InputError` if they are not a table or lack a required column. No cell is converted
  /// yet, so a column that nobody asks for may hold anything.
  Table(std::string_view bytes, std::string_view source, const TableOptions& options = {})
      : grid_(std::make_shared<const detail::Grid>(detail::parse_grid(bytes, source, options))) {
    for (const auto& name : options.required) static_cast<void>(column(name));
  }

  /// The rows below the header that are not blank. There may be none.
  [[nodiscard]] std::size_t rows() const { return grid_->lines.size(); }

  /// The columns' names as the header spells them, in its order. Without one, each is empty.
  [[nodiscard]] const std::vector<std::string>& names() const { return grid_->names; }

  /// The column of this name, compared by `fold_name`, if any. Throws `InputError` if there are
  /// two.
  [[nodiscard]] std::optional<Column> find(std::string_view name) const {
    const auto [first, last] = grid_->positions.equal_range(fold_name(name));
    if (first == last) return std::nullopt;
    if (const auto second = std::next(first); second != last) {
      throw error(fmt::format("columns {} and {} are both named {}", first->second + 1,
                              second->second + 1, detail::quote(name)));
    }
    return Column(grid_, first->second);
  }

  /// As `find`, but an absent column is an `InputError` that lists those present.
  [[nodiscard]] Column column(std::string_view name) const {
    if (const auto found = find(name)) return *found;
    if (grid_->positions.empty()) {
      throw error(fmt::format("no column {}, as there is no header", detail::quote(name)));
    }
    throw error(
        fmt::format("no column {} among {}", detail::quote(name), detail::quote_all(names())));
  }

  /// The column at `index`, counted from 0. Errors count from 1, as a spreadsheet's user does.
  [[nodiscard]] Column column(std::size_t index) const {
    if (index < names().size()) return {grid_, index};
    throw error(fmt::format("no column {}; the last is column {}", index + 1, names().size()));
  }

  /// An error to throw for a rule of your own, with the file and the line of the header, or else of
  /// the first row, before `cause`.
  [[nodiscard]] InputError error(std::string_view cause) const {
    return detail::error_at(grid_->source, grid_->header_line, cause);
  }

 private:
  std::shared_ptr<const detail::Grid> grid_;
};

/// Reads a table from a file or a pipe. Throws `InputError` if it cannot be read, or as `Table`
/// does.
[[nodiscard]] inline Table read_table(const std::filesystem::path& path,
                                      const TableOptions& options = {}) {
  detail::check(options);
  return {detail::read_file(path, options.max_bytes), path.string(), options};
}

}  // namespace lakkos::io
