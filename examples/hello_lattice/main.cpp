// Five people, of whom the first three share a household. One pooled test comes back positive.

#include <lakkos/lattice.hpp>

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <cstdlib>

namespace lattice = lakkos::lattice;

// A prior weight for each state, in which bit i is set if person i is infected.
struct Household {
  KOKKOS_FUNCTION double operator()(lattice::State infected) const {
    const double odds = Kokkos::pow(0.02, Kokkos::popcount(infected));
    return Kokkos::popcount(infected & 0b00111U) >= 2 ? 10 * odds : odds;
  }
};

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;

  lattice::Boolean<double> belief(exec, {.subjects = 5}, Household{});
  std::printf("entropy before the test: %.3f bits\n", entropy(exec, belief));

  // The likelihood of a positive result, given how many of persons 0 and 3 are infected.
  const auto positive = [](int infected) { return infected > 0 ? 0.99 : 0.01; };
  const double evidence = update(exec, belief, 0b01001, positive);
  std::printf("the pool of 0 and 3 is positive, which had probability %.3f\n", evidence);

  const auto risks = marginals(exec, belief);
  for (int person = 0; person < belief.subjects(); ++person) {
    std::printf("person %d is infected with probability %.3f\n", person, risks(person));
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
