// No sample can show an error of 2^-160, so these check each step of the argument for it.
#include <lakkos/privacy/detail/fixed_point.hpp>
#include <lakkos/privacy/detail/gaussian_draw.hpp>
#include <lakkos/privacy/detail/gaussian_lanes.hpp>
#include <lakkos/privacy/detail/gaussian_table.hpp>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace lakkos::privacy::detail {
namespace {

using Table = GaussianTable;

Fixed from_hexadecimal(const std::string& digits) {
  Fixed number;
  for (std::size_t i = 0; i < digits.size() / 8; ++i) {
    number.limb[i] = std::stoul(digits.substr(digits.size() - 8 * (i + 1), 8), nullptr, 16);
  }
  return number;
}

std::unique_ptr<Table> table_for(double scale, int word_bits) {
  auto table = std::make_unique<Table>();
  build(*table, scale, word_bits);
  return table;
}

long double curve_at(const Table& table, long double x) {
  return table.peak * std::exp(-table.rate * x * x);
}

/// How many of the 2^32 words pick each shape, by the definition of a column.
std::vector<std::uint64_t> words_of_shapes(const Table& table) {
  std::vector<std::uint64_t> words(Table::shapes);
  for (int column = 0; column < Table::shapes; ++column) {
    const std::uint32_t own = table.columns[column] & 0xfffff;
    words[column] += own;
    words[table.columns[column] >> 20] += 0x100000 - own;
  }
  return words;
}

bool caps_cover_and_rectangles_fit(const Table& table) {
  for (int bucket = Table::first_bucket; bucket < -Table::first_bucket; ++bucket) {
    const bool has_rectangle = bucket >= -Table::reach && bucket < Table::reach;
    const long double base = has_rectangle ? table.areas[Table::centre + bucket] : 0;
    const int cap = (bucket - Table::first_bucket) / 128;
    const long double top = base + table.areas[cap] / 128.0L;
    for (const int end : {0, 1}) {
      const long double curve = curve_at(table, std::ldexp(bucket + end, table.shift) - end);
      if (curve < base || curve >= top) return false;
    }
  }
  return true;
}

void check_table(double scale, int word_bits) {
  CAPTURE(scale, word_bits);
  const auto table = table_for(scale, word_bits);
  const long double true_scale = std::sqrt(0.5L / table->rate);
  CHECK(true_scale >= scale);
  CHECK(true_scale <= scale * (1 + 0x1p-50L));
  CHECK(std::ldexp(-Table::first_bucket, table->shift) > 16.5 * scale);
  CHECK(caps_cover_and_rectangles_fit(*table));

  // The offset's bits must not sway the choice of the shape.
  const int unused = word_bits == 32 ? table->shift : 0;
  CHECK(std::ranges::all_of(table->columns,
                            [&](auto column) { return column % (1 << unused) == 0; }));
  std::vector<std::uint64_t> due(std::begin(table->areas), std::end(table->areas));
  for (std::uint64_t& area : due) area <<= unused;
  CHECK(words_of_shapes(*table) == due);
}

TEST_CASE("the fixed-point exponential is within 2^-210 of 120-digit decimals") {
  const std::pair<double, std::string> references[] = {
      {0, "0000000100000000000000000000000000000000000000000000000000000000"},
      {0x1p-10, "ffc007ff555fff777d279e7b87acecdfdd60a6a1f2240f278b268156"},
      {1, "5e2d58d8b3bcdf1abadec7829054f90dda9805aab56c77333024b9d0"},
      {8.25, "00111f30f59bf24adc0551d05a0aff48f62a541acf9fa61084f52c72"},
      {50.5, "8d6cfa3f9b9150e9c91ca0482fb36640c482e0"},
      {127.5, "0000010a33eef18e"}};
  for (const auto& [u, digits] : references) {
    CAPTURE(u);
    const Fixed ours = exp_of_minus(Fixed::of(u));
    const Fixed theirs = from_hexadecimal(std::string(72 - digits.size(), '0') + digits);
    CHECK((ours < theirs ? theirs - ours : ours - theirs) < Fixed::of(0x1p-210));
  }
}

TEST_CASE("a table is an exact envelope at every scale") {
  for (const double scale : {0.25, 1.0, 4.0, 496.0, 496.001, 0x1p26}) check_table(scale, 32);
  for (const double scale : {0.25, 0x1p40}) check_table(scale, 64);
  std::mt19937 random(3);
  std::uniform_real_distribution<double> part(0, 1);
  for (int trial = 0; trial < 10; ++trial) {
    check_table(std::exp2(28 * part(random) - 2), 32);
    check_table(std::exp2(42 * part(random) - 2), 64);
  }
}

struct ConstantWords {
  std::uint32_t word;
  int asked = 0;

  std::uint32_t next() {
    ++asked;
    return word;
  }
};

TEST_CASE("a point that doubles cannot place is settled by its further bits") {
  const auto table = table_for(1000, 32);
  std::mt19937 random(4);
  for (int trial = 0; trial < 300; ++trial) {
    const double x = static_cast<int>(random() % 12000) - 6000;
    const long double curve = curve_at(*table, x);
    const auto base = static_cast<double>(std::floor(curve));
    const long double level = (curve - base) / 2 * 0x1p25L;  // where u meets the curve
    CAPTURE(x);
    for (const std::uint32_t word : {0x01000000U, 0x80000000U, 0xff000000U}) {
      ConstantWords rest{word};
      const CapPoint point{x, base, 2, static_cast<double>(std::floor(level)) * 0x1p-25};
      const long double u = std::floor(level) + ((word >> 25) + word * 0x1p-32L) / 128;
      if (std::abs(u - level) < 1e-3) continue;  // beyond long double
      REQUIRE(under_curve(*table, point, rest) == (u < level));
      REQUIRE(rest.asked == Fixed::fraction_limbs);
    }
    ConstantWords unasked{0};
    REQUIRE(under_curve(*table, {x, base - 1, 2, 0.25}, unasked));
    REQUIRE(!under_curve(*table, {x, base, 2, 0.75}, unasked));
    REQUIRE(unasked.asked == 0);
  }
}

TEST_CASE("the host's vector code draws what a GPU's would") {
  const ChaCha20 generator{Key{}};
  std::vector<std::uint32_t> words(host_run - 1);
  generator.fill(99, 0, words);
  for (const double scale : {3.0, 5e5, 0x1p26}) {
    const auto table = table_for(scale, 32);
    std::vector<std::int32_t> plain(words.size());
    std::vector<std::int32_t> lanes(words.size());
    GaussianDraws<std::int32_t>{table.get(), generator.ref(), 0, plain.data()}(words.data(), 0,
                                                                               words.size());
    GaussianLanes({table.get(), generator.ref(), 0, lanes.data()})(words.data(), 0, words.size());
    CHECK(plain == lanes);
  }
}

}  // namespace
}  // namespace lakkos::privacy::detail
