// Priors, updates and queries of single lattices, against the definition.

#include <catch2/generators/catch_generators.hpp>
#include <utility>

#include "helpers.hpp"

namespace lakkos::test {
namespace {

/// Takes each of `beliefs` through three pooled results. The last rules out some states.
template <class Exec, class... Beliefs>
void follow_results(const Exec& exec, Random& random, PlainLattice& plain, Beliefs&... beliefs) {
  (check_matches(exec, beliefs, plain), ...);
  if (plain.subjects == 0) return;
  for (int step = 0; step < 3; ++step) {
    Evidence evidence{step == 0 ? (Mask{1} << plain.subjects) - 1 : random.pool(plain.subjects),
                      random.table(plain.attributes, plain.subjects + 1)};
    if (step == 2) evidence.likelihoods.back()[1] = 0;
    const double expected = apply(plain, evidence);
    CHECK(worst_error(std::vector{apply(exec, beliefs, evidence)...},
                      [&](std::size_t) { return expected; }) <= std::max({rounding<Beliefs>...}));
  }
  (check_matches(exec, beliefs, plain), ...);
}

/// The joint weight that a factored lattice makes of `weight(attribute, subjects)`.
auto across_attributes(Scrambled weight, int subjects, int attributes) {
  return [=](State state) {
    double product = 1;
    for (int k = 0; k < attributes; ++k) {
      product *= weight(k, (state >> (k * subjects)) % (State{1} << subjects));
    }
    return product;
  };
}

PlainLattice with_subject(const PlainLattice& from, const std::vector<double>& risks) {
  const int n = from.subjects;
  return {n + 1, from.attributes, [&](State state) {
            State others = 0;
            double weight = 1;
            for (int k = 0; k < from.attributes; ++k) {
              const State group = state >> (k * (n + 1));
              others |= group % (State{1} << n) << (k * n);
              weight *= (group >> n & 1) != 0 ? risks[k] : 1 - risks[k];
            }
            return weight * from.probability(others);
          }};
}

PlainLattice without_subject(const PlainLattice& from, int subject) {
  std::vector<double> sums(from.states() >> from.attributes);
  for (State state = 0; state < from.states(); ++state) {
    State rest = 0;
    for (int bit = from.subjects * from.attributes - 1; bit >= 0; --bit) {
      if (bit % from.subjects != subject) rest = rest << 1 | (state >> bit & 1);
    }
    sums[rest] += from.probability(state);
  }
  return {from.subjects - 1, from.attributes, [&](State state) { return sums[state]; }};
}

/// Everything that a seeded run of a product lattice gives.
template <class Exec>
std::vector<double> results_on(const Exec& exec) {
  Random random(5);
  lattice::Product<double, typename Exec::memory_space> belief(exec, random.table(9, 2));
  std::vector<double> results(3);
  for (double& evidence : results) {
    evidence = apply(exec, belief, {random.pool(9), random.table(2, 10)});
  }
  results.push_back(lattice::entropy(exec, belief));
  for (const double value : to_vector(lattice::marginals(exec, belief))) results.push_back(value);
  for (const double value : to_vector(belief.weights())) results.push_back(value);
  return results;
}

TEST_CASE("one positive test follows Bayes' rule") {
  const Native exec;
  lattice::Boolean<> belief(exec, {0.1, 0.2});
  const auto positive = [](int positives) { return positives > 0 ? 0.9 : 0.05; };

  const double evidence = lattice::update(exec, belief, 0b01, positive);

  CHECK_THAT(evidence, WithinRel(0.1 * 0.9 + 0.9 * 0.05, 1e-14));
  const auto marginals = lattice::marginals(exec, belief);
  CHECK_THAT(marginals(0), WithinRel(2.0 / 3, 1e-14));
  CHECK_THAT(marginals(1), WithinRel(0.2, 1e-14));
  CHECK(lattice::most_probable(exec, belief) == std::vector<Mask>{0b01});
}

// Kernels cut a table into columns below bit 8, rows below bit 16, and blocks.
TEMPLATE_TEST_CASE("a Boolean lattice matches the definition", "", NativeDouble, NativeFloat,
                   LockstepDouble) {
  const typename TestType::Exec exec;
  const int subjects = GENERATE(0, 1, 2, 3, 4, 7, 8, 9, 10, 11, 12, 17);
  CAPTURE(subjects);
  Random random(subjects);
  const std::vector<double> risks = random.numbers(subjects);
  Risks rows;
  for (const double risk : risks) rows.push_back({risk});

  PlainLattice plain(rows);
  typename TestType::Boolean belief(exec, risks);
  CHECK(belief.states() == plain.states());
  follow_results(exec, random, plain, belief);
}

TEMPLATE_TEST_CASE("product and factored lattices match the definition", "", NativeDouble,
                   NativeFloat, LockstepDouble) {
  const typename TestType::Exec exec;
  const auto size = GENERATE(values<lattice::Size>(
      {{1, 1}, {1, 2}, {1, 11}, {2, 5}, {3, 3}, {4, 2}, {4, 3}, {5, 2}, {6, 3}, {9, 2}}));
  CAPTURE(size.subjects, size.attributes);
  Random random(size.subjects * 100 + size.attributes);
  const Risks risks = random.table(size.subjects, size.attributes);

  PlainLattice plain(risks);
  typename TestType::Product product(exec, risks);
  typename TestType::Factored factored(exec, risks);
  CHECK(product.states() == plain.states());
  CHECK(factored.states() == State{1} << size.subjects);
  follow_results(exec, random, plain, product, factored);
}

TEMPLATE_TEST_CASE("joint priors and reweighting match the definition", "", NativeDouble,
                   NativeFloat, LockstepDouble) {
  const typename TestType::Exec exec;
  const auto size =
      GENERATE(values<lattice::Size>({{0, 1}, {0, 3}, {2, 1}, {3, 3}, {5, 2}, {17, 1}}));
  CAPTURE(size.subjects, size.attributes);
  const auto check = [&](auto belief, const auto& prior, const auto& likelihood) {
    PlainLattice plain(size.subjects, size.attributes, prior);
    check_matches(exec, belief, plain);
    CHECK_THAT(
        lattice::reweight(exec, belief, Scrambled{2}),
        WithinRel(static_cast<double>(plain.update(likelihood)), rounding<decltype(belief)>));
    check_matches(exec, belief, plain);
  };

  check(typename TestType::Product(exec, size, Scrambled{1}), Scrambled{1}, Scrambled{2});
  check(typename TestType::Factored(exec, size, Scrambled{1}),
        across_attributes(Scrambled{1}, size.subjects, size.attributes),
        across_attributes(Scrambled{2}, size.subjects, size.attributes));
}

/// Holds an array, which a loop that is told to vectorise would share between its lanes.
struct LooksUp {
  KOKKOS_FUNCTION double operator()(State state) const {
    const double by[3] = {(state & 1U) != 0 ? 3.0 : 1.0, (state & 2U) != 0 ? 7.0 : 0.5, 2.0};
    return by[(state >> 2U & 1U) + (state >> 3U & 1U)];
  }
};

TEST_CASE("a weight may have arrays of its own") {
  const Native exec;
  check_matches(exec, lattice::Boolean<>(exec, {.subjects = 9}, LooksUp{}),
                PlainLattice(9, 1, LooksUp{}));
}

static_assert(!lattice::CountLikelihood<double (*)(int, int)>, "an assay must not pass for one");

TEST_CASE("a factored lattice of several blocks is one Boolean lattice per attribute") {
  const Native exec;
  Random random(3);
  const Evidence evidence{random.pool(17) | 1U << 16, random.table(2, 18)};
  lattice::Factored<> factored(exec, {.subjects = 17, .attributes = 2}, Scrambled{});
  apply(exec, factored, evidence);
  const auto marginals = lattice::marginals(exec, factored);

  double entropy = 0;
  for (int k = 0; k < 2; ++k) {
    std::vector<double> prior(factored.states());
    for (State state = 0; state < prior.size(); ++state) prior[state] = Scrambled{}(k, state);
    lattice::Boolean<> alone(exec, {.subjects = 17}, listed(prior));
    apply(exec, alone, {evidence.pool, {evidence.likelihoods[k]}});
    CHECK(worst_error(to_vector(lattice::marginals(exec, alone)),
                      [&](std::size_t i) { return marginals(i, k); }) <= 1e-14);
    CHECK(lattice::most_probable(exec, alone)[0] == lattice::most_probable(exec, factored)[k]);
    entropy += lattice::entropy(exec, alone);
  }
  CHECK_THAT(lattice::entropy(exec, factored), WithinRel(entropy, 1e-14));
}

TEMPLATE_TEST_CASE("subjects come and go as in the definition", "", NativeDouble, NativeFloat,
                   LockstepDouble) {
  const typename TestType::Exec exec;
  const auto size = GENERATE(values<lattice::Size>({{0, 1}, {0, 2}, {8, 1}, {4, 2}, {3, 3}}));
  CAPTURE(size.subjects, size.attributes);
  Random random(size.subjects);
  const auto check = [&](auto belief, const auto& prior) {
    PlainLattice plain(size.subjects, size.attributes, prior);
    const std::vector<double> risks = random.numbers(size.attributes);
    lattice::add_subject(exec, belief, risks);
    plain = with_subject(plain, risks);
    follow_results(exec, random, plain, belief);
    while (plain.subjects > 0) {
      const auto subject = static_cast<int>(random.below(plain.subjects));
      lattice::sum_out(exec, belief, subject);
      plain = without_subject(plain, subject);
      check_matches(exec, belief, plain);
    }
  };

  check(typename TestType::Product(exec, size, Scrambled{}), Scrambled{});
  check(typename TestType::Factored(exec, size, Scrambled{}),
        across_attributes(Scrambled{}, size.subjects, size.attributes));
}

TEMPLATE_TEST_CASE("the lowest state wins a tie for the most probable", "", NativeDouble,
                   NativeFloat, LockstepDouble) {
  const typename TestType::Exec exec;
  const int subjects = GENERATE(3, 9, 18);
  const Mask everyone = (Mask{1} << subjects) - 1;
  const auto exactly_one = [](int positives) { return positives == 1 ? 1.0 : 0.0; };

  const typename TestType::Boolean uniform(exec, std::vector(subjects, 0.5));
  CHECK(lattice::most_probable(exec, uniform) == std::vector<Mask>{0});

  // These weights are equal only up to rounding. The last tie is between blocks.
  for (const int first : {0, 1, subjects - 2}) {
    typename TestType::Boolean equal(exec, std::vector(subjects, 0.137));
    lattice::update(exec, equal, everyone >> first << first, exactly_one);
    CHECK(lattice::most_probable(exec, equal) == std::vector{Mask{1} << first});
  }
}

TEST_CASE("results do not depend on the threads or the backend") {
  const std::vector<double> expected = results_on(one_thread());
  CHECK(same_bits(results_on(Kokkos::DefaultHostExecutionSpace()), expected));

  // Where other code is generated, the compiler may fuse other multiplications and additions.
  const auto at = [&](std::size_t i) { return expected[i]; };
  CHECK(worst_error(results_on(Native()), at) <= 1e-14);
  CHECK(worst_error(results_on(Lockstep()), at) <= 1e-14);
}

TEST_CASE("plain_log2 is within a few units in the last place") {
  Random random(1);
  std::vector<double> inputs = random.numbers(10'000, 0.5, 2);
  for (int exponent = -1022; exponent <= 1023; ++exponent) {
    for (const double m : {1.0, std::sqrt(2.0), std::nextafter(2.0, 0.0), random.between(1, 2)}) {
      inputs.push_back(std::ldexp(m, exponent));
    }
  }
  for (int bit = 1; bit <= 52; ++bit) inputs.push_back(1 + std::ldexp(1.0, -bit));

  std::vector<double> logs = inputs;
  for (double& x : logs) x = lattice::detail::plain_log2(x);
  CHECK(worst_error(logs, [&](std::size_t i) { return std::log2(inputs[i]); }) <= 1e-15);
  CHECK(lattice::detail::binary_entropy(0) == 0);
  CHECK(lattice::detail::binary_entropy(0.5) == 1);
  CHECK(lattice::detail::binary_entropy(1) == 0);
}

}  // namespace
}  // namespace lakkos::test
