lakkos_add_tests(lattice KOKKOS
  SOURCES annotations.cpp batch.cpp containers.cpp errors.cpp extremes.cpp posterior.cpp
          transforms.cpp)

lakkos_add_compile_failure("a lattice of integers" SOURCE misuse.cpp DEFINE INTEGER_WEIGHTS
                           MESSAGE "Real<")
lakkos_add_compile_failure("a transform of constant values" SOURCE misuse.cpp DEFINE CONSTANT_VALUES
                           MESSAGE "Transformable<")
lakkos_add_compile_failure("a factored weight without the attribute" SOURCE misuse.cpp
                           DEFINE WEIGHT_WITHOUT_ATTRIBUTE MESSAGE "StateWeight<")
