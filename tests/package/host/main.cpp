#include <lakkos/privacy/accountant.hpp>
#include <lakkos/privacy/aes.hpp>
#include <lakkos/privacy/budget.hpp>
#include <lakkos/privacy/discrete_gaussian.hpp>

#include <array>
#include <cstdint>

#ifdef KOKKOS_VERSION
#error "a header of lakkos::privacy_host includes Kokkos"
#endif

namespace privacy = lakkos::privacy;

int main() {
  const auto budget = privacy::Budget::create("budget", {.epsilon = 1, .delta = 1e-5});
  const double scale = 100 * privacy::analytic_noise({.epsilon = 1, .delta = 1e-5});
  std::array<std::int32_t, 64> first{};
  std::array<std::int32_t, 64> second{};
  privacy::DiscreteGaussian<std::int32_t>(scale).fill(first);
  privacy::DiscreteGaussian<std::int32_t, privacy::Aes>(scale).fill(second);
  const std::array<std::int32_t, 64> zeros{};
  return budget.epsilon_spent() == 0 && first != zeros && second != zeros ? 0 : 1;
}
