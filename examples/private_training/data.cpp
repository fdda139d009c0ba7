#include "data.hpp"

#include <lakkos/io/table.hpp>

#include <fmt/format.h>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "digits.hpp"

namespace private_training {
namespace {

namespace io = lakkos::io;

std::vector<Row> to_rows(const io::Table& table, const Settings& settings) {
  const std::size_t columns = table.names().size();
  if (columns < 2) throw table.error("a row needs at least one feature, and then its class");
  std::vector<Row> rows(table.rows());
  for (std::size_t j = 0; j + 1 < columns; ++j) {
    const auto column = table.column(j);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double value = column.number(i) / settings.scale - settings.centre;
      if (std::abs(value) > 1e9) {
        throw column.error(i, fmt::format("{} is too large; raise --scale", column.number(i)));
      }
      rows[i].features.push_back(static_cast<float>(value));
    }
  }
  const auto labels = table.column(columns - 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto label = labels.integer(i);
    if (label < 0 || label >= settings.classes) {
      throw labels.error(i, fmt::format("{} is not a class from 0 to {}; see --classes", label,
                                        settings.classes - 1));
    }
    rows[i].label = static_cast<int>(label);
    rows[i].features.push_back(1);
  }
  return rows;
}

/// Names taken for data are the likeliest mistake.
void check_first_row(const io::Table& table) try {
  static_cast<void>(table.column(table.names().size() - 1).number(0));
} catch (const lakkos::InputError& error) {
  throw lakkos::InputError(fmt::format("{}; if this row holds names, pass --header", error.what()));
}

Data split(std::vector<Row> rows) {
  Data data;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    (i % 5 == 4 ? data.held_out : data.training).push_back(std::move(rows[i]));
  }
  return data;
}

}  // namespace

Data load_data(const Settings& settings) {
  const io::Table table = settings.file.empty()
                              ? io::Table(digits_csv, "digits.csv", {.header = false})
                              : io::read_table(settings.file, {.header = settings.header});
  if (!settings.header && table.rows() > 0) check_first_row(table);
  Data data = split(to_rows(table, settings));
  if (settings.validate) data = split(std::move(data.training));
  if (data.held_out.empty()) throw table.error("there are too few rows to hold out every fifth");
  return data;
}

}  // namespace private_training
