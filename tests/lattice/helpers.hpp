#pragma once

#include <lakkos/lattice.hpp>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "support/plain_lattice.hpp"
#include "support/spaces.hpp"

namespace lakkos::test {

using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;
using lattice::Mask;
using lattice::State;
using lattice::Status;

/// By subject, and then attribute.
using Risks = std::vector<std::vector<double>>;

template <class ExecutionSpace, class Scalar>
struct Setup {
  using Exec = ExecutionSpace;
  using Space = typename Exec::memory_space;
  using Boolean = lattice::Boolean<Scalar, Space>;
  using Product = lattice::Product<Scalar, Space>;
  using Factored = lattice::Factored<Scalar, Space>;
};

using NativeDouble = Setup<Native, double>;
using NativeFloat = Setup<Native, float>;
using LockstepDouble = Setup<Lockstep, double>;

/// The relative error that a few operations may leave.
template <class Belief>
inline constexpr double rounding =
    std::is_same_v<typename Belief::scalar_type, float> ? 2e-6 : 1e-13;

/// An instance of the host with one thread, where the backend can make one.
inline Kokkos::DefaultHostExecutionSpace one_thread() {
#ifdef KOKKOS_ENABLE_OPENMP
  return Kokkos::OpenMP(1);  // partition_space ignores its weights unless OpenMP may nest
#else
  return {};
#endif
}

/// Seeded, and the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t below(std::uint64_t count) { return engine_() % count; }
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  Mask pool(int subjects) { return 1 + below((Mask{1} << subjects) - 1); }

  std::vector<double> numbers(std::size_t count, double low = 0.05, double high = 0.95) {
    std::vector<double> values(count);
    for (double& value : values) value = between(low, high);
    return values;
  }

  Risks table(int rows, int columns) {
    Risks values(rows);
    for (auto& row : values) row = numbers(columns);
    return values;
  }

 private:
  std::mt19937_64 engine_;
};

/// Weights without any structure, for every container. Some are zero, but never that of state 0.
struct Scrambled {
  std::int64_t seed = 0;  // lattice l of a batch has the weights of seed + l

  KOKKOS_FUNCTION double operator()(std::int64_t lattice, int attribute, State state) const {
    State x = (state + 1) * 0x9E37'79B9'7F4A'7C15 + (seed + lattice) * 7919 + attribute;
    x = (x ^ x >> 31) * 0xBF58'476D'1CE4'E5B9;
    x = (x ^ x >> 29) * 0x94D0'49BB'1331'11EB;
    return state != 0 && x >> 61 == 0 ? 0.0 : 0.25 + static_cast<double>(x >> 8 & 0xFFFFFF) * 1e-6;
  }
  KOKKOS_FUNCTION double operator()(std::int64_t lattice, State state) const {
    return (*this)(lattice, 0, state);
  }
  KOKKOS_FUNCTION double operator()(int attribute, State state) const {
    return (*this)(0, attribute, state);
  }
  KOKKOS_FUNCTION double operator()(State state) const { return (*this)(0, 0, state); }
};

/// Weights that are listed by state, and in a batch by lattice first.
struct Listed {
  Kokkos::View<const double*> weights;
  State states = 0;

  KOKKOS_FUNCTION double operator()(State state) const { return weights(state); }
  KOKKOS_FUNCTION double operator()(std::int64_t lattice, State state) const {
    return weights(lattice * states + state);
  }
};

inline Listed listed(const std::vector<double>& weights, State states = 0) {
  return {to_view<Native>(weights), states};
}

/// The result of testing a pool, as `likelihoods[attribute][positives]`.
struct Evidence {
  Mask pool;
  std::vector<std::vector<double>> likelihoods;

  double operator()(lattice::Positives positives) const {
    return likelihoods[positives.attribute][positives.count];
  }
};

inline double apply(PlainLattice& plain, const Evidence& evidence) {
  return static_cast<double>(plain.update([&](State state) {
    long double likelihood = 1;
    for (int k = 0; k < plain.attributes; ++k) {
      likelihood *= evidence({k, std::popcount(plain.positives(state, k) & evidence.pool)});
    }
    return likelihood;
  }));
}

template <class Exec, class Belief>
double apply(const Exec& exec, Belief& belief, const Evidence& evidence) {
  return lattice::update(exec, belief, evidence.pool, evidence);
}

template <class Ref, class Out>
struct ReadRef {
  Ref ref;
  Out out;

  KOKKOS_FUNCTION void operator()(State state) const {
    double probability = 1;
    if constexpr (std::is_same_v<Ref, lattice::Ref<double, true>> ||
                  std::is_same_v<Ref, lattice::Ref<float, true>>) {
      for (int k = 0; k < ref.attributes(); ++k) {
        probability *= ref.probability(k, (state >> (k * ref.subjects())) % ref.states());
      }
    } else {
      probability = ref.probability(state);
    }
    out(state) = probability;
  }
};

/// The probability of every joint state, as a kernel sees it through `ref`.
template <class Exec, class Ref>
std::vector<double> probabilities(const Exec& exec, const Ref& ref) {
  using Out = Kokkos::View<double*, typename Exec::memory_space>;
  using Policy = Kokkos::RangePolicy<typename Exec::execution_space>;
  const Out out("test::probabilities", State{1} << (ref.subjects() * ref.attributes()));
  Kokkos::parallel_for("test::read", Policy(exec, 0, out.size()), ReadRef<Ref, Out>{ref, out});
  return to_vector(out);
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

/// The greatest difference between `values[i]` and `expected(i)`, relative to the latter plus
/// `floor`. It is NaN if any value is.
template <class T, class Expected>
double worst_error(const std::vector<T>& values, const Expected& expected, double floor = 1e-300) {
  double worst = 0;
  for (std::size_t i = 0; i < values.size() && !std::isnan(worst); ++i) {
    const double wanted = expected(i);
    worst = std::max(std::abs(values[i] - wanted) / (std::abs(wanted) + floor), worst);
  }
  return worst;
}

/// The greatest error of a marginal, relative to the true one plus `floor`.
template <class Exec, class Belief>
double marginal_error(const Exec& exec, const Belief& belief, const PlainLattice& plain,
                      double floor = 1e-300) {
  const auto expected = [&](std::size_t i) {
    return plain.marginal(static_cast<int>(i) / plain.attributes,
                          static_cast<int>(i) % plain.attributes);
  };
  return worst_error(to_vector(lattice::marginals(exec, belief)), expected, floor);
}

/// Holds every query of `belief` to the definition.
template <class Exec, class Belief>
void check_matches(const Exec& exec, const Belief& belief, const PlainLattice& plain) {
  REQUIRE(belief.subjects() == plain.subjects);
  REQUIRE(belief.attributes() == plain.attributes);
  constexpr double tolerance = rounding<Belief>;
  CHECK(worst_error(probabilities(exec, belief.ref()),
                    [&](State state) { return plain.probability(state); }) <= tolerance);
  CHECK(marginal_error(exec, belief, plain) <= tolerance);
  CHECK_THAT(lattice::entropy(exec, belief), WithinAbs(plain.entropy(), 20 * tolerance));

  const std::vector<Mask> positives = lattice::most_probable(exec, belief);
  REQUIRE(std::ssize(positives) == plain.attributes);
  State chosen = 0;
  for (int k = 0; k < plain.attributes; ++k) chosen |= positives[k] << (k * plain.subjects);
  REQUIRE(chosen < plain.states());
  double peak = 0;
  for (State s = 0; s < plain.states(); ++s) peak = std::max(peak, plain.probability(s));
  CHECK_THAT(plain.probability(chosen), WithinRel(peak, 20 * tolerance));
}

/// The message of the `Expected` that `call` throws, or "no error".
template <class Expected = InvalidArgument, class Call>
std::string refusal(const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const Expected& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace lakkos::test
