#pragma once

#include <lakkos/privacy/chacha20.hpp>
#include <lakkos/privacy/detail/loops.hpp>
#include <lakkos/privacy/detail/noise_source.hpp>
#include <lakkos/privacy/generator.hpp>

#include <span>

namespace lakkos::privacy {

/// Draws integers x with probability proportional to exp(-x^2 / (2 scale^2)), on the calling thread
/// and without Kokkos. A `NoisePool` does the same in kernels.
///
/// Each draw is within 2^-160 of that distribution in total variation. Keys come from the operating
/// system, and anew after a fork. It can be moved, but not copied or saved.
template <NoiseInteger Int, Generator G = ChaCha20>
class DiscreteGaussian {
 public:
  /// The scale is from 0.25 to 2^26, or to 2^40 in 64 bits. From 1 up it is the standard deviation
  /// to six digits.
  explicit DiscreteGaussian(double scale)
      : source_(detail::make_table<Int>(detail::Loops{}, scale)) {}

  void fill(std::span<Int> values) {
    source_.generate(detail::Loops{}, values.data(), values.size());
  }

 private:
  detail::NoiseSource<Int, G> source_;
};

}  // namespace lakkos::privacy
