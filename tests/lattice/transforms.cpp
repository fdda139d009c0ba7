// The zeta and Möbius transforms, against their definitions.

#include <array>
#include <catch2/generators/catch_generators.hpp>
#include <utility>

#include "helpers.hpp"

namespace lakkos::test {
namespace {

enum class Transform { subset_zeta, superset_zeta, subset_moebius, superset_moebius };

constexpr std::array all_transforms{Transform::subset_zeta, Transform::superset_zeta,
                                    Transform::subset_moebius, Transform::superset_moebius};

template <class Exec, class View>
void transform(Transform which, const Exec& exec, const View& values,
               const lattice::Tiling& tiling = lattice::default_tiling<Exec>) {
  switch (which) {
    case Transform::subset_zeta:
      return lattice::subset_zeta(exec, values, tiling);
    case Transform::superset_zeta:
      return lattice::superset_zeta(exec, values, tiling);
    case Transform::subset_moebius:
      return lattice::subset_moebius(exec, values, tiling);
    case Transform::superset_moebius:
      return lattice::superset_moebius(exec, values, tiling);
  }
}

/// Each row of `length` values, summed over all pairs of a set and a subset of it.
template <class T>
std::vector<T> by_definition(Transform which, const std::vector<T>& values, std::size_t length) {
  const bool subsets = which == Transform::subset_zeta || which == Transform::subset_moebius;
  const bool signs = which == Transform::subset_moebius || which == Transform::superset_moebius;
  std::vector<T> sums(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t set = i % length;
    for (std::size_t removed = set;; removed = (removed - 1) & set) {
      const T term = values[subsets ? i - removed : i];
      sums[subsets ? i : i - removed] += signs && std::popcount(removed) % 2 == 1 ? -term : term;
      if (removed == 0) break;
    }
  }
  return sums;
}

/// Small whole numbers, whose sums are exact in any order.
template <class T = double>
std::vector<T> whole_numbers(std::size_t count) {
  Random random(count);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(static_cast<int>(random.below(19)) - 9);
  return values;
}

struct MarkSmallSets {
  Kokkos::View<std::uint8_t*> values;

  KOKKOS_FUNCTION void operator()(std::int64_t state) const {
    values(state) = (state & (state - 1)) == 0 ? 1 : 0;
  }
};

struct CountWrongSizes {
  Kokkos::View<std::uint8_t*> values;

  KOKKOS_FUNCTION void operator()(std::int64_t state, std::int64_t& wrong) const {
    wrong += values(state) == 1 + Kokkos::popcount(static_cast<State>(state)) ? 0 : 1;
  }
};

TEST_CASE("subset_zeta sums over subsets") {
  const auto values = to_view<Native>(std::vector{1.0, 10.0, 100.0, 1000.0});
  lattice::subset_zeta(Native(), values);
  CHECK(to_vector(values) == std::vector{1.0, 11.0, 101.0, 1111.0});
}

TEMPLATE_TEST_CASE("the transforms match their definitions", "", Native, Lockstep) {
  const TestType exec;
  for (int bits = 0; bits <= 13; ++bits) {
    const auto input = whole_numbers(std::size_t{1} << bits);
    for (const Transform which : all_transforms) {
      CAPTURE(bits, which);
      const auto values = to_view<TestType>(input);
      transform(which, exec, values);
      CHECK(same_bits(to_vector(values), by_definition(which, input, input.size())));
    }
  }
}

TEST_CASE("Moebius undoes zeta") {
  const Native exec;
  const auto input = whole_numbers(std::size_t{1} << GENERATE(15, 18, 21));
  const auto values = to_view<Native>(input);
  lattice::subset_zeta(exec, values);
  lattice::superset_zeta(exec, values);
  CHECK_FALSE(same_bits(to_vector(values), input));
  lattice::superset_moebius(exec, values);
  lattice::subset_moebius(exec, values);
  CHECK(same_bits(to_vector(values), input));
}

TEMPLATE_TEST_CASE("any values that add can be transformed", "", int, Kokkos::complex<double>) {
  auto input = whole_numbers<TestType>(1 << 10);
  if constexpr (!std::is_integral_v<TestType>) {
    for (std::size_t i = 0; i < input.size(); ++i) input[i].imag(static_cast<double>(i % 7));
  }
  const auto values = to_view<Native>(input);
  lattice::superset_moebius(Native(), values,
                            {.pass_bits = 3, .tile_bytes = 1024, .block_bytes = 512});
  CHECK((to_vector(values) == by_definition(Transform::superset_moebius, input, input.size())));
}

TEMPLATE_TEST_CASE("each row is transformed, in any layout", "", Kokkos::LayoutRight,
                   Kokkos::LayoutLeft) {
  const std::size_t length = GENERATE(1, 2, 512);
  const std::size_t rows = GENERATE(0, 1, 3);
  const Transform which = GENERATE(Transform::subset_zeta, Transform::superset_moebius);
  CAPTURE(length, rows, which);
  const auto check = [&](const auto& values) {
    const auto input = to_vector(values);
    transform(which, Native(), values, {.pass_bits = 2, .tile_bytes = 256, .block_bytes = 128});
    CHECK(same_bits(to_vector(values), by_definition(which, input, length)));
  };
  const auto memory = to_view<Native>(whole_numbers(2 * rows * length));
  check(Kokkos::View<double**, TestType>(memory.data(), rows, length));
  check(Kokkos::View<double***, TestType>(memory.data(), 2, rows, length));
}

TEST_CASE("a transform of a subview leaves the rest alone") {
  const Native exec;
  const auto input = whole_numbers(std::size_t{8} * 8);
  const auto memory = to_view<Native>(input);
  const Kokkos::View<double**, Kokkos::LayoutRight> square(memory.data(), 8, 8);
  std::vector<double> expected = input;
  const auto expect = [&](std::size_t first, std::size_t step, std::size_t length) {
    std::vector<double> line(length);
    for (std::size_t i = 0; i < length; ++i) line[i] = expected[first + i * step];
    line = by_definition(Transform::subset_zeta, line, length);
    for (std::size_t i = 0; i < length; ++i) expected[first + i * step] = line[i];
  };

  SECTION("a column") {
    lattice::subset_zeta(exec, Kokkos::subview(square, Kokkos::ALL, 3));
    expect(3, 8, 8);
  }
  SECTION("rows with gaps between them") {
    lattice::subset_zeta(exec, Kokkos::subview(square, std::pair(1, 3), std::pair(2, 6)));
    expect(10, 1, 4);
    expect(18, 1, 4);
  }
  CHECK(to_vector(memory) == expected);
}

TEMPLATE_TEST_CASE("every tiling, layout and thread count gives the same bits", "", Native,
                   Lockstep) {
  const TestType exec;
  const auto host = one_thread();
  Random random(1);
  for (int trial = 0; trial < 120; ++trial) {
    const auto bits = trial < 4 ? 17 : random.below(13);
    const Transform which = all_transforms[trial % 4];
    const auto bytes = [&] { return 1 + static_cast<int>(random.below(2U << random.below(15))); };
    const lattice::Tiling tiling{.pass_bits = 1 + static_cast<int>(random.below(12)),
                                 .tile_bytes = bytes(),
                                 .block_bytes = bytes(),
                                 .strip_bits = static_cast<int>(random.below(14))};
    CAPTURE(bits, which, tiling.pass_bits, tiling.tile_bytes, tiling.block_bytes,
            tiling.strip_bits);
    const std::vector<double> input = random.numbers(std::size_t{1} << bits, -1, 1);

    // Two equal rows in LayoutLeft take the plain path, of one pass per bit.
    const Kokkos::View<double**, Kokkos::LayoutLeft, Kokkos::HostSpace> strided("test::strided", 2,
                                                                                input.size());
    for (std::size_t i = 0; i < input.size(); ++i) strided(0, i) = strided(1, i) = input[i];
    transform(which, host, strided);
    std::vector<double> expected = to_vector(strided);
    expected.resize(input.size());

    const auto values = to_view<TestType>(input);
    transform(which, exec, values, tiling);
    CHECK(same_bits(to_vector(values), expected));
  }
}

TEST_CASE("a transform reaches indices beyond 2^32", "[full]") {
  constexpr std::int64_t states = std::int64_t{1} << 33;
  if (lakkos::detail::available_bytes<DefaultMemorySpace>() < 1.25 * states) SKIP("needs 10 GiB");
  const Native exec;
  const Kokkos::RangePolicy<Native, Kokkos::IndexType<std::int64_t>> all(exec, 0, states);
  const Kokkos::View<std::uint8_t*> values(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "test::values"), states);

  // A one at the empty set and at each singleton sums to one more than the size of a set.
  Kokkos::parallel_for("test::fill", all, MarkSmallSets{values});
  lattice::subset_zeta(exec, values);

  std::int64_t wrong = 0;
  Kokkos::parallel_reduce("test::count", all, CountWrongSizes{values}, wrong);
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace lakkos::test
