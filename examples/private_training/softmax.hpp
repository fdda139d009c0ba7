#pragma once

#include <lakkos/privacy/record.hpp>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "data.hpp"

namespace private_training {

/// Softmax regression on some rows. Kernels take it by value.
template <class Space>
struct Softmax {
  Kokkos::View<float**, Kokkos::LayoutRight, Space> features;
  Kokkos::View<int*, Space> labels;
  Kokkos::View<float*, Space> weights;  ///< class by class, and at first 0
  int classes;
  int width;

  Softmax(const std::vector<Row>& rows, std::size_t row_width, int class_count)
      : features("features", rows.size(), row_width),
        labels("labels", rows.size()),
        weights("weights", class_count * row_width),
        classes(class_count),
        width(static_cast<int>(row_width)) {
    const auto host_features = Kokkos::create_mirror_view(features);
    const auto host_labels = Kokkos::create_mirror_view(labels);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (int j = 0; j < width; ++j) host_features(i, j) = rows[i].features[j];
      host_labels(i) = rows[i].label;
    }
    Kokkos::deep_copy(features, host_features);
    Kokkos::deep_copy(labels, host_labels);
  }

  [[nodiscard]] std::int64_t rows() const { return static_cast<std::int64_t>(labels.size()); }

  /// Gives row `i` a score for each class, and returns the class with the highest.
  KOKKOS_FUNCTION int classify(std::int64_t i, float* scores) const {
    int best = 0;
    for (int k = 0; k < classes; ++k) {
      float score = 0;
      for (int j = 0; j < width; ++j) score += weights(k * width + j) * features(i, j);
      scores[k] = score;
      if (score > scores[best]) best = k;
    }
    return best;
  }

  /// Writes the gradient of row `i`'s cross-entropy. It must not depend on any other row.
  KOKKOS_FUNCTION void operator()(std::int64_t i, privacy::Record gradient) const {
    float odds[most_classes]{};
    const float highest = odds[classify(i, odds)];
    float total = 0;
    for (int k = 0; k < classes; ++k) {
      odds[k] = Kokkos::exp(odds[k] - highest);
      total += odds[k];
    }
    for (int k = 0; k < classes; ++k) {
      const float error = odds[k] / total - (k == labels(i) ? 1.0F : 0.0F);
      for (int j = 0; j < width; ++j) gradient[k * width + j] = error * features(i, j);
    }
  }
};

}  // namespace private_training
