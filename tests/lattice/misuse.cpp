#include <lakkos/lattice.hpp>

#include <Kokkos_Core.hpp>

namespace lattice = lakkos::lattice;

struct Uniform {
  KOKKOS_FUNCTION double operator()(lattice::State /*state*/) const { return 1; }
};

void misuse(const Kokkos::DefaultExecutionSpace& exec) {
#if defined(INTEGER_WEIGHTS)
  const lattice::Boolean<int> belief(exec, {0.5});
#elif defined(CONSTANT_VALUES)
  lattice::subset_zeta(exec, Kokkos::View<const double*>());
#elif defined(WEIGHT_WITHOUT_ATTRIBUTE)
  lattice::Factored<> belief(exec, {0.5});
  lattice::reweight(exec, belief, Uniform{});
#endif
}
