#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace lakkos::test {

/// The joint distribution of N subjects and K attributes, straight from its definition, and in the
/// log domain so that nothing underflows. Bit k·N + i of a state says that subject i has attribute
/// k. It shares no code with the library.
class PlainLattice {
 public:
  using Bits = std::uint64_t;

  int subjects;
  int attributes;

  /// Any prior: `weight(state)` need not be normalised.
  template <class Weight>
  PlainLattice(int subject_count, int attribute_count, const Weight& weight)
      : subjects(subject_count), attributes(attribute_count), logs_(states(), 0.0L) {
    update(weight);
  }

  /// Independent `risks[subject][attribute]`. Without subjects there is one attribute.
  explicit PlainLattice(const std::vector<std::vector<double>>& risks)
      : PlainLattice(static_cast<int>(risks.size()),
                     risks.empty() ? 1 : static_cast<int>(risks[0].size()), [&](Bits state) {
                       long double weight = 1;
                       for (std::size_t i = 0; i < risks.size(); ++i) {
                         for (std::size_t k = 0; k < risks[i].size(); ++k) {
                           const long double risk = risks[i][k];
                           weight *= (state >> (k * risks.size() + i) & 1) != 0 ? risk : 1 - risk;
                         }
                       }
                       return weight;
                     }) {}

  [[nodiscard]] Bits states() const { return Bits{1} << (subjects * attributes); }

  /// The subjects who have `attribute` in `state`.
  [[nodiscard]] Bits positives(Bits state, int attribute) const {
    return state >> (attribute * subjects) & ((Bits{1} << subjects) - 1);
  }

  /// Bayes' rule with `likelihood(state)`, a plain probability. Returns the probability that the
  /// evidence had; if that is zero, nothing changes.
  template <class Likelihood>
  long double update(const Likelihood& likelihood) {
    std::vector<long double> logs = logs_;
    for (Bits s = 0; s < states(); ++s) {
      logs[s] += std::log(static_cast<long double>(likelihood(s)));
    }
    const long double peak = *std::max_element(logs.begin(), logs.end());
    if (peak == -std::numeric_limits<long double>::infinity()) return 0;
    long double sum = 0;
    for (const long double value : logs) sum += std::exp(value - peak);
    const long double log_evidence = peak + std::log(sum);
    probabilities_.resize(states());
    for (Bits s = 0; s < states(); ++s) {
      logs_[s] = logs[s] - log_evidence;
      probabilities_[s] = static_cast<double>(std::exp(logs_[s]));
    }
    return std::exp(log_evidence);
  }

  [[nodiscard]] double probability(Bits state) const { return probabilities_[state]; }

  [[nodiscard]] double marginal(int subject, int attribute = 0) const {
    long double sum = 0;
    for (Bits s = 0; s < states(); ++s) {
      if ((positives(s, attribute) >> subject & 1) != 0) sum += probability(s);
    }
    return static_cast<double>(sum);
  }

  /// In bits.
  [[nodiscard]] double entropy() const {
    long double nats = 0;
    for (Bits s = 0; s < states(); ++s) {
      if (probability(s) > 0) nats -= probability(s) * logs_[s];
    }
    return static_cast<double>(nats / std::log(2.0L));
  }

 private:
  std::vector<long double> logs_;
  std::vector<double> probabilities_;
};

}  // namespace lakkos::test
