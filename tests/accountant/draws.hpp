#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace accountant_test {

/// Seeded numbers, uniform in their logarithm, and the same with every standard library.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : engine_(seed) {}

  double operator()(double least, double most) {
    const double share = static_cast<double>(engine_() >> 11) * 0x1p-53;
    return std::exp((1 - share) * std::log(least) + share * std::log(most));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace accountant_test
