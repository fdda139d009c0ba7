// What the containers are made from, and who owns their memory.

#include <array>
#include <utility>

#include "helpers.hpp"

namespace lakkos::test {
namespace {

static_assert(lattice::Lattice<lattice::Factored<float>>);
static_assert(lattice::LatticeBatch<lattice::Batch<lattice::Boolean<>>>);
static_assert(!lattice::Lattice<lattice::Batch<lattice::Boolean<>>>);
static_assert(!lattice::AnyLattice<Kokkos::View<double*>>);
static_assert(!std::is_copy_constructible_v<lattice::Boolean<>>);
static_assert(std::is_nothrow_move_constructible_v<lattice::Boolean<>>);
static_assert(std::is_trivially_copyable_v<lattice::Boolean<>::ref_type>);
static_assert(!std::is_constructible_v<lattice::Boolean<>, Native, Risks>);
static_assert(!std::is_constructible_v<lattice::Boolean<>, Native, std::vector<int>>);

template <class View>
View view_of_risks(const Risks& risks) {
  const View view("test::risks", risks.size(), risks[0].size());
  const auto mirror = Kokkos::create_mirror(view);
  for (std::size_t i = 0; i < view.extent(0); ++i) {
    for (std::size_t k = 0; k < view.extent(1); ++k) mirror(i, k) = risks[i][k];
  }
  Kokkos::deep_copy(view, mirror);
  return view;
}

TEST_CASE("risks come from sequences, or Views of any layout and space") {
  const Native exec;
  const Risks risks{{0.125, 0.25}, {0.375, 0.5}, {0.625, 0.75}};  // exact in float too
  const PlainLattice plain(risks);
  using Right = Kokkos::View<double**, Kokkos::LayoutRight>;
  using Left = Kokkos::View<float**, Kokkos::LayoutLeft>;
  using OnHost = Kokkos::View<double**, Kokkos::HostSpace>;

  check_matches(exec, lattice::Product<>(exec, view_of_risks<Right>(risks)), plain);
  check_matches(exec, lattice::Product<>(exec, view_of_risks<Left>(risks)), plain);
  check_matches(exec, lattice::Factored<>(exec, view_of_risks<OnHost>(risks)), plain);

  const PlainLattice second(Risks{{0.25}, {0.5}, {0.75}});
  const auto column = Kokkos::subview(view_of_risks<Right>(risks), Kokkos::ALL, 1);
  check_matches(exec, lattice::Boolean<>(exec, column), second);
  check_matches(exec, lattice::Product<>(exec, column), second);
  check_matches(exec, lattice::Boolean<>(exec, std::array{0.25F, 0.5F, 0.75F}), second);
  check_matches(exec, lattice::Boolean<>(exec, {0.25, 0.5, 0.75}), second);
}

TEST_CASE("a new subject's risks come as a number, a list or a View") {
  const Native exec;
  lattice::Boolean<> belief(exec, {});
  lattice::add_subject(exec, belief, 0.1);
  lattice::add_subject(exec, belief, {0.2});
  lattice::add_subject(exec, belief, to_view<Native>(std::vector{0.3}));
  check_matches(exec, belief, PlainLattice(Risks{{0.1}, {0.2}, {0.3}}));
}

TEST_CASE("marginals go to a View of any layout, and nowhere else") {
  const Native exec;
  const lattice::Product<> belief(exec, Risks{{0.125, 0.25}, {0.5, 0.75}});

  const Kokkos::View<float**, Kokkos::LayoutLeft> left("test::left", 2, 2);
  lattice::marginals(exec, belief, left);
  CHECK(to_vector(left) == std::vector{0.125F, 0.25F, 0.5F, 0.75F});

  const Kokkos::View<double***, Kokkos::LayoutRight> wide("test::wide", 2, 2, 2);
  lattice::marginals(exec, belief, Kokkos::subview(wide, Kokkos::ALL, Kokkos::ALL, 1));
  CHECK(to_vector(wide) == std::vector<double>{0, 0.125, 0, 0.25, 0, 0.5, 0, 0.75});
}

TEST_CASE("a deep copy goes its own way") {
  const Native exec;
  const Risks risks{{0.1, 0.2}, {0.3, 0.4}};
  const Evidence first{0b11, {{0.1, 0.5, 0.9}, {0.8, 0.3, 0.2}}};
  const Evidence second{0b10, {{0.7, 0.2}, {0.1, 0.6}}};
  PlainLattice plain(risks);
  lattice::Factored<> original(exec, risks);
  apply(plain, first);
  apply(exec, original, first);

  const lattice::Factored<> copy(exec, original);
  apply(exec, original, second);

  check_matches(exec, copy, plain);
  apply(plain, second);
  check_matches(exec, original, plain);
}

TEST_CASE("a ref survives a move, and sees later updates") {
  const Native exec;
  lattice::Boolean<> first(exec, {0.5});
  const auto ref = first.ref();

  lattice::Boolean<> second(std::move(first));
  lattice::Boolean<> third(exec, {0.1, 0.2, 0.3});
  third = std::move(second);
  apply(exec, third, {0b1, {{0.25, 0.75}}});

  CHECK(third.subjects() == 1);
  CHECK(probabilities(exec, ref) == std::vector{0.25, 0.75});
}

}  // namespace
}  // namespace lakkos::test
