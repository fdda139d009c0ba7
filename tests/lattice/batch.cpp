// A batch is a loop over single lattices.

#include <catch2/generators/catch_generators.hpp>
#include <limits>

#include "helpers.hpp"

namespace lakkos::test {
namespace {

/// Updates lattice l with `evidence[l]`, and returns the statuses.
template <class Exec, class Beliefs>
std::vector<Status> apply_each(const Exec& exec, Beliefs& beliefs,
                               const std::vector<Evidence>& evidence) {
  using Space = typename Exec::memory_space;
  std::vector<Mask> pools;
  std::vector<double> flat;
  for (const Evidence& each : evidence) {
    pools.push_back(each.pool);
    for (const auto& row : each.likelihoods) flat.insert(flat.end(), row.begin(), row.end());
  }
  const auto values = to_view<Space>(flat);
  const Kokkos::View<const double***, Kokkos::LayoutRight, Space> likelihoods(
      values.data(), beliefs.size(), beliefs.attributes(), beliefs.subjects() + 1);
  const auto statuses = to_view<Space>(std::vector(evidence.size(), Status::invalid));
  lattice::update(exec, beliefs, to_view<Space>(pools), likelihoods, statuses);
  return to_vector(statuses);
}

template <class T>
std::vector<T> part_of(const std::vector<T>& values, std::size_t index, std::size_t parts) {
  const T* first = values.data() + index * (values.size() / parts);
  return {first, first + values.size() / parts};
}

template <class Exec, class Each>
void check_same(const Exec& exec, const lattice::Batch<Each>& batch,
                const std::vector<Each>& singles) {
  using Space = typename Exec::memory_space;
  const std::size_t size = singles.size();
  REQUIRE(batch.size() == std::ssize(singles));
  const Kokkos::View<double***, Space> marginals("test::marginals", size, batch.subjects(),
                                                 batch.attributes());
  const Kokkos::View<double*, Space> entropies("test::entropies", size);
  const Kokkos::View<Mask**, Kokkos::LayoutLeft, Space> states("test::states", size,
                                                               batch.attributes());
  lattice::marginals(exec, batch, marginals);
  lattice::entropy(exec, batch, entropies);
  lattice::most_probable(exec, batch, states);

  for (std::size_t l = 0; l < size; ++l) {
    CAPTURE(l);
    const Each& single = singles[l];
    CHECK(same_bits(part_of(to_vector(batch.weights()), l, size), to_vector(single.weights())));
    CHECK(part_of(to_vector(marginals), l, size) == to_vector(lattice::marginals(exec, single)));
    CHECK(to_vector(entropies)[l] == lattice::entropy(exec, single));
    CHECK(part_of(to_vector(states), l, size) == lattice::most_probable(exec, single));
    CHECK(same_bits(probabilities(exec, batch.ref()[l]), probabilities(exec, single.ref())));
  }
}

template <class Each, class Exec>
void check_against_loop(const Exec& exec, lattice::Size size) {
  Random random(size.subjects);
  const std::vector all_ok(size.lattices, Status::ok);
  lattice::Batch<Each> batch(exec, size, Scrambled{});
  std::vector<Each> singles;
  singles.reserve(size.lattices);
  for (std::int64_t l = 0; l < size.lattices; ++l) {
    singles.emplace_back(exec, lattice::Size{size.subjects, size.attributes}, Scrambled{l});
  }

  const Risks risks = random.table(static_cast<int>(size.lattices), size.attributes);
  lattice::add_subject(exec, batch, risks);
  std::vector<Evidence> evidence;
  for (std::int64_t l = 0; l < size.lattices; ++l) {
    lattice::add_subject(exec, singles[l], risks[l]);
    evidence.push_back({l == 1 ? 0 : random.pool(batch.subjects()),
                        random.table(size.attributes, batch.subjects() + 1)});
    if (l == 2) evidence.back().likelihoods[0][1] = 0;
    if (l != 1) apply(exec, singles[l], evidence.back());
  }
  CHECK(apply_each(exec, batch, evidence) == all_ok);
  check_same(exec, batch, singles);

  const auto statuses = to_view<Exec>(std::vector(size.lattices, Status::invalid));
  lattice::reweight(exec, batch, Scrambled{50}, statuses);
  lattice::sum_out(exec, batch, 0);
  for (std::int64_t l = 0; l < size.lattices; ++l) {
    lattice::reweight(exec, singles[l], Scrambled{50 + l});
    lattice::sum_out(exec, singles[l], 0);
  }
  CHECK(to_vector(statuses) == all_ok);
  check_same(exec, lattice::Batch<Each>(exec, batch), singles);
}

TEMPLATE_TEST_CASE("a batch gives the bits of a loop over lattices", "", NativeDouble, NativeFloat,
                   LockstepDouble) {
  const typename TestType::Exec exec;
  const auto size = GENERATE(values<lattice::Size>(
      {{0, 1, 3}, {2, 2, 0}, {3, 2, 1}, {4, 1, 9}, {2, 3, 4}, {4, 2, 5}, {16, 1, 3}}));
  CAPTURE(size.subjects, size.attributes, size.lattices);
  if (size.attributes == 1) {
    check_against_loop<typename TestType::Boolean>(exec, size);
  } else {
    check_against_loop<typename TestType::Product>(exec, size);
    check_against_loop<typename TestType::Factored>(exec, size);
  }
}

TEST_CASE("a batch of thousands takes its risks by lattice") {
  const Native exec;
  const std::vector<double> risks = Random(1).numbers(std::size_t{3000} * 3 * 2);
  const auto flat = to_view<Native>(risks);
  const Kokkos::View<double***, Kokkos::LayoutRight> by_lattice(flat.data(), 3000, 3, 2);
  const auto check = [&](const auto& batch) {
    const Kokkos::View<double***, Kokkos::LayoutLeft> marginals("test::marginals", 3000, 3, 2);
    lattice::marginals(exec, batch, marginals);
    CHECK(worst_error(to_vector(marginals), [&](std::size_t i) { return risks[i]; }) <= 1e-14);
  };
  check(lattice::Batch<lattice::Product<>>(exec, by_lattice));
  check(lattice::Batch<lattice::Factored<>>(exec, by_lattice));
}

TEMPLATE_TEST_CASE("a lattice whose update fails is left alone, and the others advance", "",
                   NativeDouble, NativeFloat, LockstepDouble) {
  const typename TestType::Exec exec;
  const std::vector<double> fine{0.2, 0.9, 0.9};
  const std::vector<double> positive{0, 1, 1};
  const std::vector<double> both{0, 0, 1};
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Risks usual{{0.1, 0.0}, {0.2, 0.3}};
  std::vector<Risks> risks(8, usual);
  risks[2] = {{0.1, 1e-200}, {0.2, 1e-200}};

  // Only the second attribute fails, so a factored lattice must hold its first table back.
  const std::vector<Evidence> evidence{{0b11, {fine, fine}},
                                       {0b01, {fine, positive}},
                                       {0b11, {fine, both}},
                                       {0b100, {fine, fine}},
                                       {0b11, {fine, {0.5, -0.5, 0.5}}},
                                       {0b11, {fine, {0.5, 0.5, infinity}}},
                                       {0b11, {fine, {std::nan(""), 0.5, 0.5}}},
                                       {0b10, {fine, {0.5, 0.1, -1}}}};  // never reaches the -1
  const std::vector expected{Status::ok,      Status::impossible, Status::underflow,
                             Status::invalid, Status::invalid,    Status::invalid,
                             Status::invalid, Status::ok};
  const auto check = [&](auto batch) {
    const auto before = to_vector(batch.weights());
    CHECK(apply_each(exec, batch, evidence) == expected);
    const auto after = to_vector(batch.weights());
    for (std::size_t l = 0; l < 8; ++l) {
      CAPTURE(l);
      CHECK(same_bits(part_of(before, l, 8), part_of(after, l, 8)) == (expected[l] != Status::ok));
    }
    CHECK(apply_each(exec, batch, std::vector(8, evidence[0])) == std::vector(8, Status::ok));
  };
  check(lattice::Batch<typename TestType::Product>(exec, risks));
  check(lattice::Batch<typename TestType::Factored>(exec, risks));
}

TEST_CASE("reweighting a batch reports each lattice's status") {
  const Native exec;
  lattice::Batch<lattice::Boolean<>> batch(exec, Risks{{0.5}, {1.0}, {0.5}});
  const Kokkos::View<Status*> statuses("test::statuses", 3);

  lattice::reweight(exec, batch, listed({1, 3, 1, 0, 1, -1}, 2), statuses);

  CHECK(to_vector(statuses) == std::vector{Status::ok, Status::impossible, Status::invalid});
  const Kokkos::View<double**> marginals("test::marginals", 3, 1);
  lattice::marginals(exec, batch, marginals);
  CHECK(to_vector(marginals) == std::vector{0.75, 1.0, 0.5});
}

}  // namespace
}  // namespace lakkos::test
