#include "synthetic.hpp"

#include <fmt/format.h>
#include <cstdint>
#include <random>

namespace screen {

// Only the engine and integers are used: distributions and rounding differ between platforms.
std::string synthetic_cohort() {
  std::mt19937_64 random(2024);
  const auto draw = [&random](std::uint64_t most) { return 1 + random() % most; };

  std::string text = "id,risk_flu,status_flu,risk_rsv,status_rsv\n";
  for (int subject = 1; subject <= 4000; ++subject) {
    text += fmt::format("synthetic-{:04}", subject);
    // A product of uniform factors is skewed as real risks are: most are low, and a few are ten
    // times the mean. Both diseases share the exposure.
    const std::uint64_t exposure = draw(100);
    for (const std::uint64_t rarity : {450U, 600U}) {
      const std::uint64_t susceptibility = draw(100);
      const std::uint64_t contacts = draw(100);
      const std::uint64_t per_million =
          1000 + exposure * exposure * susceptibility * contacts / rarity;
      text += fmt::format(",0.{:06},{:d}", per_million, draw(1'000'000) <= per_million);
    }
    text += '\n';
  }
  return text;
}

}  // namespace screen
