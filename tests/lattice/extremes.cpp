// At the edges of the scalar type, a lattice is right or says that it has underflowed.

#include <catch2/generators/catch_generators.hpp>

#include "helpers.hpp"

namespace lakkos::test {
namespace {

/// The result of a test that is wrong with probability `error`.
Evidence test_result(Mask pool, bool positive, double error) {
  std::vector likelihoods(std::popcount(pool) + 1, positive ? 1 - error : error);
  likelihoods[0] = positive ? error : 1 - error;
  return {pool, {likelihoods}};
}

/// A lattice beside its log-domain reference.
template <class Belief>
class Tracked {
 public:
  explicit Tracked(const Risks& risks) : belief(exec, risks), plain(risks) {}

  /// Updates both, unless the lattice refuses. Then it must be unchanged, and have a reason.
  Status observe(const Evidence& evidence) {
    const auto before = to_vector(belief.weights());
    Status status = Status::ok;
    try {
      apply(exec, belief, evidence);
    } catch (const lattice::Underflow&) {
      status = Status::underflow;
    } catch (const lattice::ImpossibleResult&) {
      status = Status::impossible;
    }
    if (status == Status::ok) {
      apply(plain, evidence);
      // Relative to the marginal plus one, since the loss that is tolerated is absolute.
      REQUIRE(marginal_error(exec, belief, plain, 1.0) <= 100 * rounding<Belief>);
    } else {
      REQUIRE(same_bits(to_vector(belief.weights()), before));
    }
    return status;
  }

  Native exec;
  Belief belief;
  PlainLattice plain;
};

TEMPLATE_TEST_CASE("risks of 0 and 1 stay certain, and 1e-12 keeps its digits", "", double, float) {
  Tracked<lattice::Product<TestType>> run(Risks{{0}, {1}, {1e-12}, {0.3}, {1e-12}});
  check_matches(run.exec, run.belief, run.plain);

  for (int step = 0; step < 8; ++step) {
    CHECK(run.observe(test_result(0b00101, true, 0.01)) == Status::ok);
    CHECK(run.observe(test_result(0b00010, false, 0.01)) == Status::ok);
    check_matches(run.exec, run.belief, run.plain);
  }
  const auto marginals = lattice::marginals(run.exec, run.belief);
  CHECK(marginals(0, 0) == 0);
  CHECK(marginals(1, 0) == 1);
  CHECK(marginals(2, 0) > 0.999);
}

TEMPLATE_TEST_CASE("thousands of noisy results never underflow", "", double, float) {
  const double error = GENERATE(0.01, 0.3);
  Random random(7);
  Tracked<lattice::Product<TestType>> run(Risks{{0.02}, {1e-12}, {0.1}, {1e-12}, {0.05}, {0}});
  const Mask truth = 0b000110;

  for (int step = 0; step < 3000; ++step) {
    const Mask pool = random.pool(6);
    const bool positive = ((pool & truth) != 0) != (random.between(0, 1) < error);
    REQUIRE(run.observe(test_result(pool, positive, error)) == Status::ok);
  }
  CHECK(lattice::most_probable(run.exec, run.belief) == std::vector{truth});
  CHECK_THAT(lattice::entropy(run.exec, run.belief), WithinAbs(run.plain.entropy(), 1e-5));

  lattice::add_subject(run.exec, run.belief, 1e-12);
  for (int gone = 0; gone < 6; ++gone) lattice::sum_out(run.exec, run.belief, 0);
  check_matches(run.exec, run.belief, PlainLattice(Risks{{1e-12}}));
}

TEMPLATE_TEST_CASE("alternating results cancel for ever", "", double, float) {
  Tracked<lattice::Product<TestType>> run(Risks{{0.1}, {0.2}, {0.3}});
  for (int step = 0; step < 2000; ++step) {
    REQUIRE(run.observe(test_result(0b011, step % 2 == 0, 0.01)) == Status::ok);
  }
  CHECK(marginal_error(run.exec, run.belief, PlainLattice(Risks{{0.1}, {0.2}, {0.3}})) <=
        100 * rounding<lattice::Product<TestType>>);
}

TEMPLATE_TEST_CASE("a long run of results can be undone until it leaves the scalar's range", "",
                   double, float) {
  const int within_range = std::is_same_v<TestType, float> ? 15 : 150;  // each is a factor of 99
  const auto undo = [](int results) {
    Tracked<lattice::Product<TestType>> run(Risks{{0.1}, {0.2}});
    for (int i = 0; i < results; ++i) {
      REQUIRE(run.observe(test_result(1, false, 0.01)) == Status::ok);
    }
    Status status = Status::ok;
    for (int i = 0; i < results + 2 && status == Status::ok; ++i) {
      status = run.observe(test_result(1, true, 0.01));
    }
    CHECK(run.observe(test_result(1, false, 0.01)) == Status::ok);
    return status;
  };
  CHECK(undo(within_range) == Status::ok);
  CHECK(undo(2 * within_range) == Status::underflow);
}

TEMPLATE_TEST_CASE("wild evidence is followed or refused, and never followed wrongly", "",
                   lattice::Product<double>, lattice::Product<float>, lattice::Factored<double>,
                   lattice::Factored<float>) {
  const std::vector<double> risks{0, 1, 1e-12, 1e-12, 1e-30, 1e-200, 0.5, 1 - 1e-12};
  const std::vector<double> likelihoods{0, 1e-320, 1e-150, 1e-20, 1e-6, 1e-3, 0.5, 1, 1, 1e100};
  Random random(11);
  std::vector<Status> seen;
  for (int trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    Risks prior(3, {0, 0});
    for (auto& row : prior) {
      for (double& risk : row) risk = risks[random.below(risks.size())];
    }
    Tracked<TestType> run(prior);
    for (int step = 0; step < 30; ++step) {
      Evidence evidence{random.pool(3), Risks(2, {0, 0, 0, 0})};
      for (auto& row : evidence.likelihoods) {
        for (double& value : row) value = likelihoods[random.below(likelihoods.size())];
      }
      seen.push_back(run.observe(evidence));
      if (seen.back() == Status::impossible) REQUIRE(apply(run.plain, evidence) == 0);
    }
  }
  CHECK(std::count(seen.begin(), seen.end(), Status::ok) > 900);
  CHECK(std::count(seen.begin(), seen.end(), Status::underflow) > 10);
  CHECK(std::count(seen.begin(), seen.end(), Status::impossible) > 10);
}

TEST_CASE("a prior too small for float is an underflow, not an impossible result") {
  const Native exec;
  const std::vector risks(4, 1e-12);
  const Evidence all_positive{0b1111, {{0, 0, 0, 0, 1}}};

  lattice::Boolean<float> narrow(exec, risks);
  CHECK(refusal<lattice::Underflow>([&] { return apply(exec, narrow, all_positive); }) ==
        "this result rests on states whose weights have underflowed in float; use double");

  lattice::Boolean<double> wide(exec, risks);
  CHECK_THAT(apply(exec, wide, all_positive), WithinRel(1e-48, 1e-14));
  CHECK(to_vector(lattice::marginals(exec, wide)) == std::vector(4, 1.0));
}

TEMPLATE_TEST_CASE("joint weights may have any scale", "", double, float) {
  const Native exec;
  const double scale = GENERATE(1e-290, 1e-60, 1e60, 1e290);
  const std::vector weights{scale, 2 * scale, 0.0, 5 * scale};
  const auto weight = [&](State state) { return weights[state]; };
  PlainLattice plain(2, 1, weight);

  lattice::Boolean<TestType> belief(exec, {.subjects = 2}, listed(weights));
  check_matches(exec, belief, plain);
  CHECK_THAT(lattice::reweight(exec, belief, listed(weights)),
             WithinRel(static_cast<double>(plain.update(weight)), 1e-6));
  check_matches(exec, belief, plain);
}

TEMPLATE_TEST_CASE("an impossible result changes nothing", "", NativeDouble, NativeFloat,
                   LockstepDouble) {
  const typename TestType::Exec exec;
  const int subjects = GENERATE(2, 9);
  Risks risks = Random(1).table(subjects, 2);
  risks[1][1] = 0;
  const Evidence second_is_impossible{0b10, {{0.1, 0.9}, {0, 1}}};
  const Evidence possible{0b11, {{0.1, 0.9, 0.9}, {0, 1, 1}}};

  const auto check = [&](auto belief) {
    const auto before = to_vector(belief.weights());
    CHECK(refusal<lattice::ImpossibleResult>([&] {
            return apply(exec, belief, second_is_impossible);
          }) == "this result has probability zero in every possible state");
    CHECK_THROWS_AS(lattice::update(exec, belief, 1, [](int) { return 0.0; }),
                    lattice::ImpossibleResult);
    CHECK(same_bits(to_vector(belief.weights()), before));

    decltype(belief) untouched(exec, risks);
    CHECK(apply(exec, belief, possible) == apply(exec, untouched, possible));
    CHECK(same_bits(to_vector(belief.weights()), to_vector(untouched.weights())));
  };
  check(typename TestType::Product(exec, risks));
  check(typename TestType::Factored(exec, risks));
}

}  // namespace
}  // namespace lakkos::test
