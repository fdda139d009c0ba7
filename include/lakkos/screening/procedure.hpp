#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include <lakkos/screening/assay.hpp>

namespace lakkos::screening {

/// The conclusion about one attribute of one subject.
enum class Call : std::uint8_t { undecided, negative, positive };

/// The probabilities at which calls are made. They differ because most true cases begin with a
/// low risk: a negative threshold of 0.01 would clear many of them on their prior alone.
struct Thresholds {
  double negative = 0.001;
  double positive = 0.99;
};

/// The call for a subject who has an attribute with this probability.
constexpr Call call(double probability, Thresholds thresholds = {}) {
  if (probability <= thresholds.negative) return Call::negative;
  return probability >= thresholds.positive ? Call::positive : Call::undecided;
}

/// How a cohort is screened.
struct Procedure {
  Thresholds thresholds{};
  /// The subjects in each lattice. Each one more saves a few tests, and doubles the computing.
  int lattice_size = 16;
  int max_pool_size = std::numeric_limits<int>::max();
  /// The most tests of one lattice, each after the result of the last. Whoever is then still open
  /// is undecided.
  int max_stages = 200;
  /// Whether a subject may be called on their risk alone, with their sample never tested.
  bool call_untested = false;
  /// Whether lattices hold subjects of similar risk, or neighbours in the input.
  bool sort_by_risk = true;
  /// If set, is told after each stage how many subjects are finished with.
  std::function<void(std::size_t)> on_progress{};
};

/// A pool to be tested.
struct Test {
  std::span<const std::size_t> subjects;  ///< positions in the cohort
  int stage = 0;                          ///< tests in one stage are independent of each other
};

/// A host function that runs a `Test`, and returns an outcome for each attribute.
template <class T>
concept Laboratory = std::is_invocable_r_v<std::vector<Outcome>, T&, const Test&>;

/// How the screening of a cohort ended.
struct Classification {
  std::vector<std::vector<Call>> calls;            ///< by subject and attribute
  std::vector<std::vector<double>> probabilities;  ///< by subject and attribute
  std::size_t tests = 0;
  int stages = 0;  ///< the most that any lattice took
  /// The subjects of lattices that had an impossible result, or one that underflowed. Such a result
  /// shows that the risks or the assay are wrong, so they are all left undecided. In order.
  std::vector<std::size_t> contradicted;
};

}  // namespace lakkos::screening
