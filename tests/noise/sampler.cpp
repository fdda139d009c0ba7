#include <lakkos/privacy/aes.hpp>
#include <lakkos/privacy/discrete_gaussian.hpp>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "support/seeded.hpp"
#include "support/statistics.hpp"

namespace lakkos::privacy {
namespace {

using test::Seeded;

/// The fit to the definition at `scale`, in cells that each hold whole integers, and the fit of the
/// lowest six bits to a uniform.
template <class Int, class G>
double misfit(double drawn_scale, double scale, std::size_t millions) {
  const double width = std::ceil(scale / 200);
  const auto half = static_cast<std::int64_t>(7 * scale / width) + 2;
  std::vector<double> counts(2 * half);
  std::vector<double> low_bits(64);
  DiscreteGaussian<Int, Seeded<G>> sampler(drawn_scale);
  std::vector<Int> values(1'000'000);
  for (std::size_t batch = 0; batch < millions; ++batch) {
    sampler.fill(values);
    for (const Int value : values) {
      ++counts.at(half + static_cast<std::int64_t>(std::floor(static_cast<double>(value) / width)));
      ++low_bits[static_cast<std::size_t>(value) % 64];
    }
  }

  const auto draws = static_cast<double>(millions * values.size());
  std::vector<double> expected;
  double total = 0;
  for (std::int64_t cell = -half; cell < half; ++cell) {
    const double x = static_cast<double>(cell) * width;
    expected.push_back(width == 1 ? std::exp(-x * x / (2 * scale * scale))
                                  : test::normal_cdf((x + width - 0.5) / scale) -
                                        test::normal_cdf((x - 0.5) / scale));
    total += expected.back();
  }
  for (double& due : expected) due *= draws / total;
  const double fit = test::fit_score(counts, expected);
  if (scale < 100) return fit;
  return std::max(fit, test::fit_score(low_bits, std::vector<double>(64, draws / 64)));
}

// At 2^26 a tenth of the draws go through the caps.
void check_fits(std::size_t millions) {
  for (const double scale : {0.5, 4.0, 150.0, 3e3, 5e5, 0x1p26}) {
    CAPTURE(scale);
    CHECK(misfit<std::int32_t, Aes>(scale, scale, millions) < 4);
  }
  CHECK(misfit<std::int32_t, ChaCha20>(2e6, 2e6, millions) < 4);
  CHECK(misfit<std::int64_t, Aes>(4, 4, millions) < 4);
  CHECK(misfit<std::int64_t, ChaCha20>(0x1p40, 0x1p40, millions) < 4);
}

TEST_CASE("draws fit the discrete Gaussian") { check_fits(1); }
TEST_CASE("half a billion draws at each scale fit the discrete Gaussian", "[full]") {
  check_fits(500);
}

TEST_CASE("the test of fit catches a halved variance, and a scale that is 2% low") {
  CHECK(misfit<std::int32_t, Aes>(5e5 / std::sqrt(2.0), 5e5, 1) > 100);
  CHECK(misfit<std::int32_t, Aes>(4.9e5, 5e5, 1) > 5);
}

TEST_CASE("no draw is correlated with another") {
  DiscreteGaussian<std::int32_t, Seeded<>> sampler(0x1p25);
  DiscreteGaussian<std::int32_t, Seeded<>> another(0x1p25);
  std::vector<std::int32_t> first(100'001);
  std::vector<std::int32_t> second(first.size());
  sampler.fill(first);
  sampler.fill(second);
  CHECK(std::abs(test::correlation_score(first, second)) < 4);
  another.fill(second);
  CHECK(std::abs(test::correlation_score(first, second)) < 4);
  for (const int lag : {1, 4, 16, 2048}) {
    CHECK(std::abs(test::correlation_score(first, {first.begin() + lag, first.end()})) < 4);
  }
}

TEST_CASE("a sampler refuses a scale that it cannot serve, and cannot be copied") {
  using Narrow = DiscreteGaussian<std::int32_t>;
  STATIC_CHECK(!std::is_copy_constructible_v<Narrow>);
  for (const double scale : {0.0, -1.0, 0.2, 1e8, std::numeric_limits<double>::quiet_NaN()}) {
    CHECK_THROWS_WITH(Narrow(scale), Catch::Matchers::ContainsSubstring("not 0.25 to 67108864"));
  }
  CHECK_THROWS_AS(DiscreteGaussian<std::int64_t>(2e12), InvalidArgument);
}

}  // namespace
}  // namespace lakkos::privacy
