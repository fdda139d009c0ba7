#pragma once

#include <lakkos/collective.hpp>
#include <lakkos/collective/mpi.hpp>

#include <Kokkos_Core.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstddef>
#include <vector>

namespace lakkos::test {

using Values = Kokkos::View<double*, DefaultMemorySpace>;

inline std::vector<double> ramp(std::size_t count, double first, double step = 1) {
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = first + step * static_cast<double>(i);
  return values;
}

/// The sum over `ranks` of `ramp(count, rank)`.
inline std::vector<double> summed_ramps(std::size_t count, double ranks) {
  return ramp(count, ranks * (ranks - 1) / 2, ranks);
}

inline Values on_device(const std::vector<double>& values) {
  const Values view("values", values.size());
  Kokkos::deep_copy(view, collective::detail::host_view(values.data(), values.size()));
  return view;
}

inline std::vector<double> on_host(const Values& view) {
  std::vector<double> values(view.size());
  Kokkos::deep_copy(collective::detail::host_view(values.data(), values.size()), view);
  return values;
}

/// The plain way, and with everything staged and cut into pieces that split values.
inline collective::Mpi each_transport() {
  const bool plain = GENERATE(true, false);
  if (plain) return collective::Mpi();
  return collective::Mpi(MPI_COMM_WORLD,
                         {.staging = collective::Staging::all, .max_call_bytes = 1027});
}

}  // namespace lakkos::test
