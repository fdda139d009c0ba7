#pragma once

#include <cstddef>
#include <vector>

#include "settings.hpp"

namespace private_training {

struct Row {
  std::vector<float> features;  ///< scaled, and then a 1 for the bias
  int label = 0;
};

struct Data {
  std::vector<Row> training;
  std::vector<Row> held_out;  ///< every fifth row

  [[nodiscard]] std::size_t width() const { return training.front().features.size(); }
};

/// Reads the file, or else the digits. Throws `InputError` unless it has five rows of numbers.
Data load_data(const Settings& settings);

}  // namespace private_training
