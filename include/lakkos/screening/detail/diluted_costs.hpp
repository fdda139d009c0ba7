#pragma once

#include <lakkos/lattice/detail/job.hpp>
#include <lakkos/lattice/detail/logarithm.hpp>
#include <lakkos/lattice/detail/reduce.hpp>
#include <lakkos/lattice/detail/tables.hpp>
#include <lakkos/screening/detail/request.hpp>
#include <lakkos/screening/detail/response.hpp>

#include <Kokkos_Core.hpp>
#include <cstddef>

namespace lakkos::screening::detail {

/// Writes minus the expected information of every allowed pool, for any assay.
///
/// That needs the distribution of the number of positives in each pool. So the transform carries
/// polynomials, whose term r is the weight of r positives, in O(N²·2^N) additions. To bound the
/// memory, it runs in rounds: one for each attribute and each setting of a pool's highest bits.
template <class Scalar>
class DilutedCosts {
 public:
  DilutedCosts(Tables<Scalar> tables, const Response& response, const Request& request)
      : tables_(tables),
        response_(response),
        request_(request),
        round_bits_(lesser(tables.shape.subjects, 3)),
        bits_(tables.shape.subjects - round_bits_),
        block_bits_(lesser(bits_, 11)),
        stride_(two_to(bits_) + 72) {}  // padded, or all terms would share a cache set

  /// The values of scratch that each lattice needs for its polynomials.
  [[nodiscard]] KOKKOS_FUNCTION Index terms_per_lattice() const {
    return (request_.limits.max_size + 1) * stride_;
  }

  void use(Stack<Scalar> costs, Scalar* terms) {
    costs_ = costs;
    terms_ = terms;
  }

  [[nodiscard]] KOKKOS_FUNCTION int phases() const {
    return (tables_.shape.attributes << round_bits_) * steps();
  }
  [[nodiscard]] KOKKOS_FUNCTION Index tasks(int /*phase*/) const {
    return two_to(bits_ - block_bits_);
  }
  [[nodiscard]] std::size_t scratch_bytes() const { return 0; }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Task task) const {
    const int round = task.phase / steps();
    const int step = task.phase % steps();
    const Round at{task.lattice, round >> round_bits_, (round & low_bits(round_bits_)) << bits_,
                   request_.allowed(task.lattice), terms_ + task.lattice * terms_per_lattice()};
    if (!at.allowed(at.top)) return;
    const Index first = task.index << block_bits_;
    if (step == 0) return gather(team, at, first);
    if (step < steps() - 1) return split(team, at, bits_ - step, first / 2);
    if (!at.allowed(at.top | first)) return;
    for (int bit = block_bits_ - 1; bit >= 0; --bit) split(team, at, bit, first / 2);
    score(team, at, first);
  }

 private:
  struct Round {
    Index lattice;
    int attribute;
    Mask top;  // the pools' highest bits
    Allowed allowed;
    Scalar* terms;
  };

  /// Consecutive pairs of polynomials, whose pools agree in the subjects that are done.
  struct Run {
    Scalar* out;  // has the subject negative, and will have them out of the pool
    Scalar* in;   // has them positive, and will have them in it
    Index stride;
    int degree;
    int terms;  // to be written

    /// Out of the pool the two polynomials add. In it, the positive one moves up a term, so terms
    /// go from the highest down.
    KOKKOS_FORCEINLINE_FUNCTION void split(int r, int column) const {
      const Index i = r * stride + column;
      Scalar joined = r > 0 ? in[i - stride] : Scalar{0};
      if (r <= degree) {
        joined += out[i];
        out[i] += in[i];
      }
      in[i] = joined;
    }
  };

  /// Gathering, a step for each bit above a block, and one for the rest.
  [[nodiscard]] KOKKOS_FUNCTION int steps() const { return bits_ - block_bits_ + 2; }

  /// Sums the highest subjects out, keeping apart how many of those in the pool are positive.
  template <class Team>
  KOKKOS_FUNCTION void gather(const Team& team, const Round& at, Index first) const {
    for (int r = 0; r <= count_bits(at.top); ++r) {
      Scalar* term = at.terms + r * stride_ + first;
      team.for_each(1 << block_bits_, [=](int i) { term[i] = 0; });
      for (State high = 0; high < State{1} << round_bits_; ++high) {
        if (count_bits(high << bits_ & at.top) != r) continue;
        const Scalar* weights = tables_.table(at.lattice, at.attribute) + (high << bits_) + first;
        team.for_each(1 << block_bits_, [=](int i) { term[i] += weights[i]; });
      }
    }
  }

  /// Turns one subject's bit from "is positive" into "is in the pool", for a block's worth of
  /// pairs.
  template <class Team>
  KOKKOS_FUNCTION void split(const Team& team, const Round& at, int bit, Index first_pair) const {
    const int run_bits = lesser(bit, block_bits_ - 1);
    const int runs = 1 << (block_bits_ - 1 - run_bits);
    const auto run_at = [&](int run) {
      const Index first = open_gap(first_pair + (run << run_bits), bit, 1);
      const Mask so_far = at.top | (first >> bit << bit);
      const int degree = count_bits(so_far);
      const int terms = at.allowed(so_far) ? lesser(degree + 1, at.allowed.max_size) + 1 : 0;
      return Run{at.terms + first, at.terms + first + two_to(bit), stride_, degree, terms};
    };
    if (run_bits >= (Team::shares_scratch ? max_column_bits : 2)) {
      for (int i = 0; i < runs; ++i) {
        const Run run = run_at(i);
        team.down_columns(run.terms, run_bits, [=](int down) {
          return [=, r = run.terms - 1 - down](int c) { run.split(r, c); };
        });
      }
    } else {  // the runs are too short to share out, or to vectorise
      team.for_each(runs, run_bits, [&](int i) {
        return [run = run_at(i)](int c) {
          for (int r = run.terms - 1; r >= 0; --r) run.split(r, c);
        };
      });
    }
  }

  template <class Team>
  KOKKOS_FUNCTION void score(const Team& team, const Round& at, Index first) const {
    const double scale = 1 / tables_.mass(at.lattice, at.attribute).total;
    Scalar* costs = costs_.table(at.lattice);
    team.for_each(1 << block_bits_, [&](int i) {
      const Mask pool = at.top | (first + i);
      if (!at.allowed(pool)) return;
      const int size = count_bits(pool);
      double positive = 0;
      double noise = 0;
      for (int r = 0; r <= size; ++r) {
        const double weight = at.terms[r * stride_ + first + i];
        positive += weight * response_.positive(at.attribute, size, r);
        noise += weight * response_.noise(at.attribute, size, r);
      }
      const double earlier = at.attribute == 0 ? Scalar{0} : costs[pool];
      costs[pool] = static_cast<Scalar>(earlier + noise * scale - binary_entropy(positive * scale));
    });
  }

  Tables<Scalar> tables_;
  Response response_;
  Request request_;
  int round_bits_;
  int bits_;
  int block_bits_;
  Index stride_;
  Stack<Scalar> costs_{};
  Scalar* terms_ = nullptr;
};

}  // namespace lakkos::screening::detail
