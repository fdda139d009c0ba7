// Bad arguments are refused with a message that says what is wrong, and change nothing.

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <exception>
#include <limits>
#include <new>

#include "helpers.hpp"

namespace lakkos::test {
namespace {

using Booleans = lattice::Batch<lattice::Boolean<>>;

template <class Belief, class... Arguments>
std::string refusal_to_make(const Arguments&... arguments) {
  return refusal([&] { return Belief(Native(), arguments...); });
}

TEST_CASE("a bad risk is named") {
  CHECK(refusal_to_make<lattice::Boolean<>>(std::vector{0.1, 1.5}) ==
        "the risk of subject 1 is 1.5, not a probability from 0 to 1");
  CHECK(refusal_to_make<lattice::Boolean<>>(std::vector{std::nan("")}) ==
        "the risk of subject 0 is nan, not a probability from 0 to 1");
  CHECK(refusal_to_make<lattice::Product<>>(Risks{{0.1, 0.2}, {-0.1, 0.2}}) ==
        "the risk of subject 1 for attribute 0 is -0.1, not a probability from 0 to 1");
  CHECK(refusal_to_make<Booleans>(Risks{{0.1, 0.2}, {0.1, 0.2}, {2, 0.2}}) ==
        "the risk of subject 0 in lattice 2 is 2, not a probability from 0 to 1");
  CHECK(refusal_to_make<lattice::Factored<>>(Risks{{0.1, 0.2}, {0.1}}) ==
        "rows differ in length: one has 2 values, and another 1");
}

TEST_CASE("a bad size is refused") {
  using lattice::Size;
  const Scrambled any;
  CHECK(refusal_to_make<lattice::Boolean<>>(Size{.subjects = -1}, any) ==
        "a lattice cannot have -1 subjects");
  CHECK(refusal_to_make<lattice::Boolean<>>(Size{.attributes = 2}, any) ==
        "a Boolean lattice has one attribute, not 2");
  CHECK(refusal_to_make<lattice::Product<>>(Size{.attributes = 0}, any) ==
        "a lattice has 1 to 16 attributes, not 0");
  CHECK(refusal_to_make<lattice::Factored<>>(Size{.attributes = 17}, any) ==
        "a lattice has 1 to 16 attributes, not 17");
  CHECK(refusal_to_make<lattice::Product<>>(Size{.lattices = 2}, any) ==
        "only a Batch holds 2 lattices");
  CHECK(refusal_to_make<Booleans>(Size{.lattices = -1}, any) == "a batch cannot have -1 lattices");
  CHECK(refusal_to_make<Booleans>(Size{.lattices = std::int64_t{1} << 31}, any) ==
        "a batch cannot have 2147483648 lattices");
}

TEST_CASE("bad joint weights are refused") {
  const Native exec;
  const lattice::Size one{.subjects = 1};
  const lattice::Size two{.subjects = 1, .lattices = 2};
  const std::string cause = " is negative, not finite or too large to sum";
  lattice::Boolean<> belief(exec, {1.0});

  // The first state is impossible, and its weight is still checked.
  for (const double bad : {-1.0, std::numeric_limits<double>::infinity(), std::nan("")}) {
    CHECK(refusal_to_make<lattice::Boolean<>>(one, listed({bad, 1})) == "the prior weight" + cause);
    CHECK(refusal_to_make<Booleans>(two, listed({1, 1, bad, 1}, 2)) ==
          "the prior weight of lattice 1" + cause);
    CHECK(refusal([&] {
            return lattice::reweight(exec, belief, listed({bad, 1}));
          }) == "the likelihood" + cause);
  }
  CHECK(refusal_to_make<lattice::Boolean<>>(one, listed({1e308, 1e308})) ==
        "the prior weight" + cause);
  CHECK(refusal_to_make<lattice::Boolean<>>(one, listed({0, 0})) ==
        "the prior weight is zero in every state of a lattice");
  CHECK(refusal<lattice::ImpossibleResult>([&] {
          return lattice::reweight(exec, belief, listed({1, 0}));
        }) == "the likelihood has probability zero in every possible state");
  CHECK(to_vector(belief.weights()) == std::vector{0.0, 1.0});
}

TEST_CASE("bad pools, likelihoods and subjects are refused") {
  const Native exec;
  const Risks risks{{0.1, 0.2}, {0.3, 0.4}};
  lattice::Product<> belief(exec, risks);
  const auto update = [&](Mask pool, double likelihood) {
    return refusal([&] { return apply(exec, belief, {pool, {{1, 1, 1}, {1, likelihood, 1}}}); });
  };
  const auto add = [&](const std::vector<double>& own) {
    return refusal([&] { lattice::add_subject(exec, belief, own); });
  };

  CHECK(update(0, 1) == "the pool is empty");
  CHECK(update(0b101, 1) ==
        "the pool names subject 2, but the lattice has 2 subjects, counted from 0");
  CHECK(update(1, -0.5) ==
        "the likelihood of 1 positives is -0.5, but must be finite and not negative");
  CHECK(update(1, std::numeric_limits<double>::infinity()) ==
        "the likelihood of 1 positives is inf, but must be finite and not negative");
  CHECK(add({0.1}) == "the new subject needs risks for 2 attributes, not 1");
  CHECK(add({0.1, 2}) == "a risk of the new subject is 2, not a probability from 0 to 1");
  CHECK(refusal([&] { lattice::sum_out(exec, belief, 2); }) ==
        "there is no subject 2: the lattice has 2, counted from 0");
  CHECK(refusal([&] { lattice::sum_out(exec, belief, -1); }) ==
        "there is no subject -1: the lattice has 2, counted from 0");
  check_matches(exec, belief, PlainLattice(risks));
}

TEST_CASE("a pool with its highest bit set is refused") {
  const Native exec;
  lattice::Boolean<> belief(exec, {0.1, 0.2});
  CHECK(refusal([&] { return lattice::update(exec, belief, ~Mask{0}, [](int) { return 1.0; }); }) ==
        "the pool names subject 63, but the lattice has 2 subjects, counted from 0");
}

TEST_CASE("a View with the wrong extents is refused") {
  const Native exec;
  const lattice::Product<> belief(exec, Risks(3, {0.1, 0.2}));
  Booleans batch(exec, Risks(3, {0.1, 0.2}));
  const Kokkos::View<double*> three("test::three", 3);
  const Kokkos::View<double*> four("test::four", 4);
  const auto update = [&](int pools, int counts, int statuses) {
    return refusal([&] {
      lattice::update(exec, batch, Kokkos::View<Mask*>("test::pools", pools),
                      Kokkos::View<double***>("test::likelihoods", 3, 1, counts),
                      Kokkos::View<Status*>("test::statuses", statuses));
    });
  };

  CHECK(refusal([&] { lattice::marginals(exec, belief, three); }) ==
        "the View of marginals needs extents (subjects = 3, attributes = 2), not (3)");
  CHECK(refusal([&] { lattice::entropy(exec, batch, four); }) ==
        "the View of entropies needs extents (lattices = 3), not (4)");
  CHECK(refusal([&] { lattice::most_probable(exec, batch, Kokkos::View<Mask*>()); }) ==
        "the View of states needs extents (lattices = 3, attributes = 1), not (0)");
  CHECK(update(2, 3, 3) == "the View of pools needs extents (lattices = 3), not (2)");
  CHECK(update(3, 3, 4) == "the View of statuses needs extents (lattices = 3), not (4)");
  CHECK(update(3, 2, 3) ==
        "the View of likelihoods needs extents (lattices = 3, attributes = 1, subjects + 1 = 3), "
        "not (3, 1, 2)");
  CHECK(refusal([&] { lattice::add_subject(exec, batch, four); }) ==
        "the new subject needs risks for 3 lattices, not 4");
}

TEST_CASE("a transform refuses a bad extent or tiling") {
  using Catch::Matchers::Matches;
  const auto zeta = [](int extent, const lattice::Tiling& tiling) {
    return refusal([&] {
      lattice::subset_zeta(Native(), Kokkos::View<double*>("test::values", extent), tiling);
    });
  };
  const lattice::Tiling fine = lattice::default_tiling<Native>;
  CHECK(zeta(6, fine) ==
        "lakkos::lattice::subset_zeta needs a last extent that is a power of two, not 6");
  CHECK(zeta(0, fine) ==
        "lakkos::lattice::subset_zeta needs a last extent that is a power of two, not 0");
  CHECK(zeta(8, {.pass_bits = 0, .strip_bits = 2}) ==
        "a tiling needs pass_bits of at least 1 and strip_bits of at least 0, not 0 and 2");
  CHECK(zeta(8, {.pass_bits = 2, .strip_bits = -1}) ==
        "a tiling needs pass_bits of at least 1 and strip_bits of at least 0, not 2 and -1");
  CHECK_THAT(zeta(8, {.tile_bytes = 0}), Matches("tiles and blocks on .* bytes, not 0"));
  CHECK_THAT(zeta(8, {.tile_bytes = 64, .block_bytes = 1 << 30}),
             Matches("tiles and blocks on .* bytes, not 1073741824"));
}

TEST_CASE("a lattice too large for memory is refused, with the bytes needed") {
  const Native exec;
  const auto bytes_needed = [](const auto& make) {
    try {
      static_cast<void>(make());
    } catch (const OutOfMemory& error) {
      return error.bytes_needed();
    }
    return 0.0;
  };
  const int n = GENERATE(40, 64, 100);
  const double states = std::ldexp(1.0, n);

  CHECK(bytes_needed([&] { return lattice::Boolean<>(exec, std::vector(n, 0.1)); }) == 8 * states);
  CHECK(bytes_needed([&] {
          return lattice::Product<float>(exec, Risks(n / 2, {0.1, 0.1}));
        }) == 4 * states);
  CHECK(bytes_needed([&] {
          return lattice::Factored<>(exec, {n, 3}, Scrambled{});
        }) == 3 * 8 * states);
  CHECK(bytes_needed([&] { return Booleans(exec, {n - 10, 1, 1024}, Scrambled{}); }) == 8 * states);
}

TEST_CASE("running out of memory is caught by every handler that fits") {
  const auto make = [] { return lattice::Boolean<>(Native(), std::vector(40, 0.1)); };
  const auto says_so = Catch::Matchers::StartsWith(
      "a lattice over 40 subjects needs 8796093022208 bytes (8192 GiB) of ");
  CHECK_THAT(refusal<std::bad_alloc>(make), says_so);
  CHECK_THAT(refusal<std::exception>(make), says_so);
  CHECK_THAT(refusal<Error>(make), says_so);
}

TEST_CASE("a subject that does not fit leaves the lattice as it was") {
  const Native exec;
  // Each subject multiplies the states by 2^16, and an empty batch holds none of them yet.
  lattice::Batch<lattice::Product<>> batch(exec, {1, 16, 0}, Scrambled{});
  const auto add_two = [&] {
    for (int i = 0; i < 2; ++i) lattice::add_subject(exec, batch, Risks{});
  };
  CHECK_THROWS_AS(add_two(), OutOfMemory);
  CHECK(batch.subjects() < 3);
  CHECK(batch.states() == State{1} << (16 * batch.subjects()));
}

}  // namespace
}  // namespace lakkos::test
