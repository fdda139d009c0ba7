#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>

namespace lakkos::privacy::detail {

/// A falling function of a positive number. It accepts those at which it is at most 0.
template <class F>
concept Excess = std::regular_invocable<const F&, double> &&
                 std::same_as < std::invoke_result_t<const F&, double>,
double > ;

struct Probe {
  double at;
  double excess;

  /// False for NaN too.
  [[nodiscard]] bool accepted() const { return excess <= 0; }
};

/// Closes a bracket by the Illinois rule on a logarithmic axis, and bisects when that stalls.
template <Excess F>
double close_bracket(const F& excess, Probe low, Probe high, double tolerance) {
  int streak = 0;  // successive moves of one end, positive for the high one
  while (high.at > low.at * (1 + tolerance)) {
    const double width = std::log(high.at / low.at);
    const double fall = low.excess - high.excess;
    const double share = std::isfinite(fall) && std::abs(streak) < 4 ? low.excess / fall : 0.5;
    const double edge = std::min(0.9 * tolerance, width / 2);
    const double at = low.at * std::exp(std::clamp(share * width, edge, width - edge));

    const Probe probe{at, excess(at)};
    if (probe.accepted()) {
      high = probe;
      streak = std::max(streak, 0) + 1;
      if (streak > 1) low.excess /= 2;
    } else {
      low = probe;
      streak = std::min(streak, 0) - 1;
      if (streak < -1) high.excess /= 2;
    }
  }
  return high.at;
}

/// A number that `excess` was seen to accept, within a relative `tolerance` of one that it refused.
/// The search keeps within 1e±300, and gives infinity if nothing there is accepted.
template <Excess F>
double least_accepted(const F& excess, double guess, double tolerance) {
  constexpr double least = 1e-300;
  constexpr double most = 1e300;

  guess = std::clamp(guess, least, most);
  Probe near{guess, excess(guess)};
  const bool descend = near.accepted();
  double stride = 1.1;
  while (near.at != (descend ? least : most)) {
    const double at = std::clamp(descend ? near.at / stride : near.at * stride, least, most);
    const Probe far{at, excess(at)};
    if (far.accepted() != descend) {
      return descend ? close_bracket(excess, far, near, tolerance)
                     : close_bracket(excess, near, far, tolerance);
    }
    near = far;
    stride = std::min(stride * stride, 1e30);
  }
  return descend ? least : std::numeric_limits<double>::infinity();
}

}  // namespace lakkos::privacy::detail
