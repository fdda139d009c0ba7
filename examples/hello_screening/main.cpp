// Finds who among eight people is infected, by testing pools of their samples.

#include <lakkos/screening.hpp>

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <vector>

namespace lattice = lakkos::lattice;
namespace screening = lakkos::screening;
using screening::Call;
using screening::Outcome;

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;

  const std::vector risks{0.01, 0.01, 0.02, 0.02, 0.03, 0.05, 0.08, 0.15};
  const lattice::Mask infected = 1U << 5U;  // the truth, which only the tests can see
  const screening::Assay pcr{.sensitivity = 0.99, .specificity = 0.99};

  lattice::Boolean<double> belief(exec, risks);
  std::vector calls(risks.size(), Call::undecided);
  const lattice::Mask everyone = (1U << risks.size()) - 1;

  for (lattice::Mask called = 0; called != everyone;) {
    const auto choice = select(exec, belief, screening::Information{pcr}, {.unavailable = called});
    const bool positive = (choice.pool & infected) != 0;
    observe(exec, belief, pcr, choice.pool, positive ? Outcome::positive : Outcome::negative);

    std::printf("pool");
    called = 0;
    const auto probabilities = marginals(exec, belief);
    for (int person = 0; person < belief.subjects(); ++person) {
      const lattice::Mask bit = lattice::Mask{1} << person;
      if (choice.pool & bit) std::printf(" %d", person);
      calls[person] = screening::call(probabilities(person));
      if (calls[person] != Call::undecided) called |= bit;
    }
    std::printf(" is %s\n", positive ? "positive" : "negative");
  }

  for (int person = 0; person < belief.subjects(); ++person) {
    std::printf("person %d is %s\n", person,
                calls[person] == Call::positive ? "infected" : "clear");
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
