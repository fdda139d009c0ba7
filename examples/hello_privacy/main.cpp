// Releases a histogram of ages privately, until the budget says no.
#include <lakkos/privacy.hpp>

#include <unistd.h>
#include <Kokkos_Core.hpp>
#include <filesystem>
#include <iostream>
#include <string>

namespace privacy = lakkos::privacy;

namespace {

void release_histograms(const std::filesystem::path& file) {
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::RangePolicy people(exec, 0, 10'000);
  const Kokkos::View<int*> ages("ages", people.end());
  Kokkos::parallel_for(
      "synthetic ages", people, KOKKOS_LAMBDA(int i) { ages(i) = i * 37 % 90; });

  // Three releases are (1, 1e-6)-private together. The budget works out their noise.
  const auto budget = privacy::Budget::create(file, {.epsilon = 1, .delta = 1e-6, .steps = 3});
  privacy::Reducer reducer(exec, lakkos::collective::Alone{}, 5, privacy::Unit::record,
                           privacy::Threat::local(), budget, {.clip = 1});
  std::cout << "Synthetic people in each 20 years of age, give or take "
            << reducer.calibration().sum_deviation << ":\n";

  const Kokkos::View<double*> counts("counts", 5);
  while (reducer.calls_left() > 0) {
    privacy::parallel_reduce(
        "histogram", people,
        KOKKOS_LAMBDA(int i, privacy::Record person) { person[ages(i) / 20] = 1; }, reducer,
        counts);
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, counts);
    for (int bin = 0; bin < 5; ++bin) std::cout << static_cast<int>(host(bin)) << '\t';
    std::cout << "epsilon so far: " << budget.epsilon_spent() << '\n';
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  // Real data keep one budget for good: create it once, and from then on use Budget::open.
  const auto file = std::filesystem::temp_directory_path() / ("ages." + std::to_string(getpid()));
  release_histograms(file);
  std::filesystem::remove(file);
}
