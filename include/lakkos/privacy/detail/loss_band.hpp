#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace lakkos::privacy::detail {

/// Probabilities are stored times 2^480, so that the product of two is still finite, and whatever
/// underflows is far below the least δ that a double holds.
inline constexpr double certainty = 0x1p480;

/// Probabilities of the privacy losses i · step, for a run of integers i.
///
/// A loss between two points is split between them so that its probability is kept under both
/// neighbouring data sets ("connect the dots": Doroshenko, Ghazi, Kamath, Kumar and Manurangsi,
/// arXiv 2207.04380). Merging the two again is post-processing, so the split never lowers δ at any
/// ε, before or after composition.
class LossBand {
 public:
  /// `step` is a power of two, which makes every point exact.
  explicit LossBand(double step) : step_(step) {}

  [[nodiscard]] double step() const { return step_; }
  [[nodiscard]] bool empty() const { return masses_.empty(); }
  [[nodiscard]] double total() const { return std::reduce(masses_.begin(), masses_.end()); }

  /// Calls `visit(loss, mass)` for each point that has mass.
  void for_each(const auto& visit) const {
    for (std::int64_t i = first_; i < end(); ++i) {
      if (at(i) > 0) visit(static_cast<double>(i) * step_, at(i));
    }
  }

  /// Adds mass at any loss.
  void deposit(double loss, double mass) {
    const double below = std::floor(loss / step_);
    const double from_below = loss - below * step_;
    const double to_above = (below + 1) * step_ - loss;
    const auto index = static_cast<std::int64_t>(below);
    cover(index, index + 2);
    mass /= std::expm1(-step_);
    at(index) += mass * std::expm1(-to_above) * std::exp(-from_below);
    at(index + 1) += mass * std::expm1(-from_below);
  }

  /// Adds a band of the same step.
  void add(const LossBand& other) {
    cover(other.first_, other.end());
    for (std::int64_t i = other.first_; i < other.end(); ++i) at(i) += other.at(i);
  }

  /// Adds the convolution of two bands of the same step. It is summed directly: with no term
  /// negative, each result has a small relative error however far out in the tail it lies.
  void add_product(const LossBand& sparse, const LossBand& dense) {
    if (sparse.empty() || dense.empty()) return;
    // Four rows go at once, which saves most of the loads and stores.
    std::vector<double> padded(dense.masses_.size() + 6);
    std::ranges::copy(dense.masses_, padded.begin() + 3);
    const double* const in = padded.data();
    const std::size_t count = padded.size() - 3;
    cover(sparse.first_ + dense.first_, sparse.end() + dense.end() + 2);

    const auto row = [&](std::int64_t i) { return i < sparse.end() ? sparse.at(i) : 0; };
    for (std::int64_t i = sparse.first_; i < sparse.end(); i += 4) {
      const double a = row(i);
      const double b = row(i + 1);
      const double c = row(i + 2);
      const double d = row(i + 3);
      if (a + b + c + d == 0) continue;
      double* const out = &at(i + dense.first_);
      for (std::size_t j = 0; j < count; ++j) {
        out[j] += (a * in[j + 3] + b * in[j + 2]) + (c * in[j + 1] + d * in[j]);
      }
    }
  }

  void scale(double factor) {
    for (double& mass : masses_) mass *= factor;
  }

  /// The same masses at twice the step.
  [[nodiscard]] LossBand coarsened() const {
    LossBand coarse(2 * step_);
    if (empty()) return coarse;
    coarse.cover(first_ >> 1, (end() >> 1) + 1);
    const double up = 1 / (1 + std::exp(-step_));
    const double down = up * std::exp(-step_);
    for (std::int64_t i = first_; i < end(); ++i) {
      const bool between = (i & 1) != 0;
      coarse.at(i >> 1) += between ? down * at(i) : at(i);
      if (between) coarse.at((i >> 1) + 1) += up * at(i);
    }
    return coarse;
  }

  /// Moves the losses within `radius` of `centre` to `finer`, whose step is half as large.
  void move_near(double centre, double radius, LossBand& finer) {
    const std::int64_t first = std::max(first_, index_from(centre - radius));
    const std::int64_t last = std::min(end(), index_from(centre + radius));
    finer.cover(2 * first, 2 * last - 1);
    for (std::int64_t i = first; i < last; ++i) finer.at(2 * i) += std::exchange(at(i), 0);
  }

  /// Removes and returns the losses that are not within `radius` of `centre`.
  [[nodiscard]] LossBand take_far(double centre, double radius) {
    LossBand far = *this;
    keep(index_from(centre - radius), index_from(centre + radius));
    for (std::int64_t i = first_; i < end(); ++i) far.at(i) = 0;
    return far;
  }

  /// Removes up to `allowance` of mass from each end, and returns how much that was.
  double trim(double allowance) {
    std::int64_t first = first_;
    std::int64_t last = end();
    double low = 0;
    double high = 0;
    while (first < last && low + at(first) <= allowance) low += at(first++);
    while (first < last && high + at(last - 1) <= allowance) high += at(--last);
    keep(first, last);
    return low + high;
  }

 private:
  [[nodiscard]] std::int64_t end() const { return first_ + std::ssize(masses_); }
  [[nodiscard]] double at(std::int64_t i) const { return masses_[std::size_t(i - first_)]; }
  double& at(std::int64_t i) { return masses_[std::size_t(i - first_)]; }

  [[nodiscard]] std::int64_t index_from(double loss) const {
    return static_cast<std::int64_t>(std::clamp(std::ceil(loss / step_), -0x1p60, 0x1p60));
  }

  void cover(std::int64_t first, std::int64_t last) {
    if (first >= last) return;
    if (empty()) first_ = first;
    if (first < first_) {
      masses_.insert(masses_.begin(), std::size_t(first_ - first), 0.0);
      first_ = first;
    }
    if (last > end()) masses_.resize(std::size_t(last - first_));
  }

  void keep(std::int64_t first, std::int64_t last) {
    first = std::clamp(first, first_, end());
    masses_.resize(std::size_t(std::clamp(last, first, end()) - first_));
    masses_.erase(masses_.begin(), masses_.begin() + (first - first_));
    first_ = first;
  }

  double step_;
  std::int64_t first_ = 0;
  std::vector<double> masses_;
};

}  // namespace lakkos::privacy::detail
