#pragma once

// What is measured here is exact, and so not private.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "data.hpp"
#include "softmax.hpp"

namespace private_training {

/// The share of the held-out rows that `trained` classifies rightly.
template <class Space>
double accuracy(const Softmax<Space>& trained, const Data& data) {
  const Softmax<Kokkos::HostSpace> model(data.held_out, data.width(), trained.classes);
  Kokkos::deep_copy(model.weights, trained.weights);
  std::array<float, most_classes> scores{};
  double right = 0;
  for (std::int64_t i = 0; i < model.rows(); ++i) {
    if (model.classify(i, scores.data()) == model.labels(i)) ++right;
  }
  return right / static_cast<double>(model.rows());
}

/// The same descent with the same clip, on one thread, without noise or sampling.
inline double accuracy_without_noise(const Data& data, const Settings& settings) {
  const Softmax<Kokkos::HostSpace> model(data.training, data.width(), settings.classes);
  const double rate = settings.learning_rate / static_cast<double>(model.rows());
  std::vector<double> gradient(model.weights.size());
  for (int step = 0; step < settings.steps; ++step) {
    std::vector<double> sum(gradient.size());
    for (std::int64_t i = 0; i < model.rows(); ++i) {
      model(i, {gradient.data(), gradient.size()});
      const double norm =
          std::sqrt(std::transform_reduce(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
      const double shrink = settings.clip / std::max(norm, settings.clip);
      for (std::size_t j = 0; j < sum.size(); ++j) sum[j] += shrink * gradient[j];
    }
    for (std::size_t j = 0; j < sum.size(); ++j) {
      model.weights(j) -= static_cast<float>(rate * sum[j]);
    }
  }
  return accuracy(model, data);
}

}  // namespace private_training
