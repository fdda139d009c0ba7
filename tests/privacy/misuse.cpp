#include <lakkos/privacy/aes.hpp>
#include <lakkos/privacy/noise_pool.hpp>

struct Device : Kokkos::DefaultHostExecutionSpace {};

template <>
inline constexpr bool lakkos::privacy::detail::runs_tiles<Device> = false;

void fill_on_a_device() {
  const lakkos::privacy::NoisePool<int, Kokkos::HostSpace, lakkos::privacy::Aes> pool(Device{}, 4);
}
