#pragma once

#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/types.hpp>
#include <lakkos/screening/procedure.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <vector>

namespace lakkos::screening::detail {

/// The subjects of one lattice on their way to being called.
///
/// Calls follow the latest probabilities: someone whom a later result moves back between the
/// thresholds is open again. So every call agrees with the probability that is reported beside it.
class Group {
 public:
  using Mask = lattice::Mask;

  explicit Group(std::span<const std::size_t> members) : members_(members) {}

  [[nodiscard]] std::span<const std::size_t> members() const { return members_; }

  /// Whether it needs no more tests.
  [[nodiscard]] bool finished() const { return open_ == 0; }

  /// Those among whom the rule is to choose. Nobody, if they only lack a first test: a rule could
  /// pass over someone whose state is all but certain for ever.
  [[nodiscard]] Mask candidates() const { return uncertain_ == 0 ? 0 : open_; }

  /// Makes the calls that `result.probabilities` now allow.
  void review(const Procedure& procedure, Classification& result) {
    uncertain_ = open_ = leaning_positive_ = 0;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const Mask bit = Mask{1} << i;
      const bool may_call = procedure.call_untested || (tested_ & bit) != 0;
      const std::vector<double>& probabilities = result.probabilities[members_[i]];
      for (std::size_t k = 0; k < probabilities.size(); ++k) {
        const Call leaning = call(probabilities[k], procedure.thresholds);
        result.calls[members_[i]][k] = may_call ? leaning : Call::undecided;
        if (leaning == Call::undecided) uncertain_ |= bit;
        if (leaning == Call::positive) leaning_positive_ |= bit;
      }
      if (!may_call) open_ |= bit;
    }
    open_ |= uncertain_;
  }

  /// The pool to test, given the rule's choice among the candidates. Empty if there is none.
  Mask next_pool(Mask chosen, int max_pool_size) {
    const Mask pool = uncertain_ != 0 ? chosen : first_tests(max_pool_size);
    tested_ |= pool;
    if (pool == 0) open_ = uncertain_ = 0;
    return pool;
  }

  void abandon(Classification& result) {
    open_ = uncertain_ = 0;
    for (const std::size_t subject : members_) {
      std::ranges::fill(result.calls[subject], Call::undecided);
      result.contradicted.push_back(subject);
    }
  }

 private:
  /// Likely negatives go together, and likely positives alone, as they would mask the others.
  [[nodiscard]] Mask first_tests(int max_pool_size) const {
    Mask pool = open_ & ~leaning_positive_;
    if (pool == 0) return std::bit_floor(open_);
    while (std::popcount(pool) > max_pool_size) pool &= pool - 1;
    return pool;
  }

  std::span<const std::size_t> members_;
  Mask open_ = ~Mask{0};  // has an attribute that is not yet called
  Mask uncertain_ = 0;    // has one between the thresholds
  Mask leaning_positive_ = 0;
  Mask tested_ = 0;
};

}  // namespace lakkos::screening::detail
