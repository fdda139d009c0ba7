#include <lakkos/privacy/detail/wire_kernels.hpp>
#include <lakkos/privacy/mechanism.hpp>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

namespace lakkos::privacy::detail {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

TEST_CASE("every calibration meets the conditions of the proof, and fits its ring") {
  std::mt19937 random(6);
  const auto spread = [&](double low, double high) {
    return std::exp2(std::uniform_real_distribution<double>(low, high)(random));
  };
  int narrow = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const auto size = static_cast<std::size_t>(spread(0, 30));
    const auto ranks = static_cast<int>(spread(0, 14));
    const int colluders = static_cast<int>(random() % ranks);
    const Threat threats[] = {Threat::local(), Threat::shares(colluders),
                              Threat::masked(colluders)};
    const Unit unit = trial % 2 == 0 ? Unit::rank : Unit::record;
    const Mechanism mechanism{.clip = spread(-20, 20),
                              .noise_multiplier = spread(-10, 12),
                              .max_records = static_cast<std::int64_t>(spread(0, 32))};
    const Calibration grid = calibrate(size, ranks, unit, threats[trial % 3], mechanism);

    const long double honest = trial % 3 == 0 ? 1 : ranks - colluders;
    const long double scale = grid.share_scale;
    const auto steps = static_cast<long double>(grid.sensitivity);
    const long double units = unit == Unit::rank ? ranks : mechanism.max_records;
    const long double multiplier = std::sqrt(honest * scale * scale - 8) / steps;
    CAPTURE(trial);
    REQUIRE(multiplier >= mechanism.noise_multiplier);
    REQUIRE(multiplier <= mechanism.noise_multiplier * (1 + 1e-12));
    REQUIRE(scale >= 4);
    REQUIRE(steps >= 100 * std::sqrt(size));
    REQUIRE(steps <= 0x1p30);
    REQUIRE(units * steps + 10 * scale * std::sqrt(ranks) < std::ldexp(1.0, grid.bits - 1));
    narrow += grid.bits == 32 ? 1 : 0;
  }
  CHECK(narrow > 1000);
  CHECK(narrow < 4000);
}

TEST_CASE("each threat model has the noise of its definition") {
  const auto at = [](const Threat& threat) {
    return calibrate(650, 64, Unit::rank, threat, {.clip = 2, .noise_multiplier = 3});
  };
  CHECK_THAT(at(Threat::local()).sum_deviation, WithinRel(6.0 * 8, 1e-9));
  CHECK_THAT(at(Threat::shares(15)).sum_deviation, WithinRel(6.0 * 8 / 7, 1e-9));
  CHECK_THAT(at(Threat::masked(15)).sum_deviation, WithinRel(6.0 * 8 / 7, 1e-9));
  CHECK_THAT(at(Threat::shares(15)).wire_noise_multiplier, WithinRel(3.0 / 7, 1e-9));
  CHECK(at(Threat::masked(15)).wire_noise_multiplier == 3);
  CHECK(at(Threat::local()).wire_noise_multiplier == 3);
}

TEST_CASE("a calibration names what is wrong") {
  const auto with = [](const Mechanism& mechanism, int colluders = 0) {
    return calibrate(1 << 20, 4, Unit::record, Threat::shares(colluders), mechanism);
  };
  CHECK_THROWS_WITH(with({0, 1}), ContainsSubstring("the clip is 0"));
  CHECK_THROWS_WITH(with({std::nan(""), 1}), ContainsSubstring("the clip is nan"));
  CHECK_THROWS_WITH(with({1, 0}), ContainsSubstring("the noise multiplier is 0"));
  CHECK_THROWS_WITH(with({1, 1, 1, 0}), ContainsSubstring("max_records is 0"));
  CHECK_THROWS_WITH(with({1, 1}, 4), ContainsSubstring("4 colluders among 4 ranks"));
  CHECK_THROWS_WITH(with({1, 1}, -1), ContainsSubstring("-1 colluders"));
  for (const double z : {1e-12, 1e12, 1e300}) {
    CHECK_THROWS_WITH(with({1, z}), ContainsSubstring("do not fit in 64 bits"));
  }
}

/// What one unit adds to the wire, given the sum of its squares.
template <class T>
std::vector<std::uint64_t> encoded(const std::vector<T>& values, const Clipping& clipping,
                                   double squares) {
  std::vector<std::uint64_t> wire(values.size());
  const Tile all{0, values.size(), 0};
  const Encode<std::uint64_t, T> piece{
      values.data(), {nullptr, wire.data()}, clipping, &squares, nullptr};
  const std::uint64_t grid_squares = piece(all);
  Retract<std::uint64_t, T>{piece, &grid_squares}(all);
  return wire;
}

TEMPLATE_TEST_CASE("a clipped unit lies just inside the sensitivity", "", float, double) {
  std::mt19937 random(7);
  std::normal_distribution<double> normal;
  for (int trial = 0; trial < 2000; ++trial) {
    const Clipping clipping{std::exp2(static_cast<int>(random() % 60) - 30),
                            trial % 2 == 0 ? 1 << 30 : 20'000 + static_cast<int>(random() % 9999)};
    const double magnitude = std::exp2(40 + random() % 85);  // up to the end of float
    std::vector<TestType> values(1 + random() % 100);
    for (TestType& value : values) value = static_cast<TestType>(normal(random) * magnitude);
    if (trial % 5 == 0) values.assign(100, std::numeric_limits<float>::max());

    long double norm = 0;
    const double squares = Squares<TestType>{values.data()}(Tile{0, values.size(), 0});
    for (const std::uint64_t word : encoded(values, clipping, squares)) {
      norm += std::pow(static_cast<long double>(static_cast<std::int64_t>(word)), 2);
    }
    CAPTURE(trial);
    REQUIRE(std::sqrt(norm) <= clipping.sensitivity);
    REQUIRE(std::sqrt(norm) >= 0.999 * static_cast<double>(clipping.sensitivity));
  }
}

TEST_CASE("the check in integers holds when floating point is wrong about the norm") {
  const std::vector<float> values{3, 4};
  const Clipping clipping{1, 1000};
  CHECK(encoded(values, clipping, 25) == std::vector<std::uint64_t>{599, 799});
  CHECK(encoded(values, clipping, 24) == std::vector<std::uint64_t>{0, 0});
}

}  // namespace
}  // namespace lakkos::privacy::detail
