#pragma once

#include <lakkos/privacy/stage.hpp>

#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace accountant_test {

/// A row of a file in reference/, by column.
struct Row {
  std::string line;
  std::map<std::string, std::string> cells;

  [[nodiscard]] bool has(const std::string& column) const { return !cells.at(column).empty(); }
  double operator[](const std::string& column) const { return std::stod(cells.at(column)); }
  [[nodiscard]] bool discrete() const { return cells.at("mechanism") == "discrete_gaussian_1d"; }

  [[nodiscard]] std::vector<lakkos::privacy::Stage> stages() const {
    std::vector<lakkos::privacy::Stage> all;
    std::istringstream text(cells.at("stages_sigma:q:steps"));
    lakkos::privacy::Stage stage;
    char colon = 0;
    while (text >> stage.noise_multiplier >> colon >> stage.sampling_rate >> colon >> stage.steps) {
      stage.noise_multiplier /= (*this)["sensitivity"];
      all.push_back(stage);
    }
    return all;
  }
};

inline std::vector<Row> read_reference(const std::string& name) {
  std::ifstream file(LAKKOS_ACCOUNTANT_REFERENCE "/" + name);
  std::string header;
  std::getline(file, header);
  std::vector<Row> rows;
  for (std::string line; std::getline(file, line);) {
    Row& row = rows.emplace_back();
    row.line = line;
    std::istringstream columns(header);
    std::istringstream values(line);
    for (std::string column; std::getline(columns, column, ',');) {
      std::getline(values, row.cells[column], ',');
    }
  }
  return rows;
}

inline std::vector<double> whole_orders(int last) {
  std::vector<double> orders;
  for (int order = 2; order <= last; ++order) orders.push_back(order);
  return orders;
}

}  // namespace accountant_test
