lakkos_add_tests(lattice KOKKOS
  SOURCES annotations.cpp batch.cpp containers.cpp errors.cpp extremes.cpp posterior.cpp
          transforms.cpp)

# The files use the same kernels, and instantiating those is most of the cost.
set_target_properties(test_lattice PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

lakkos_add_compile_failure("a lattice of integers" SOURCE misuse.cpp DEFINE INTEGER_WEIGHTS
                           MESSAGE "Real<")
lakkos_add_compile_failure("a transform of constant values" SOURCE misuse.cpp DEFINE CONSTANT_VALUES
                           MESSAGE "Transformable<")
lakkos_add_compile_failure("a factored weight without the attribute" SOURCE misuse.cpp
                           DEFINE WEIGHT_WITHOUT_ATTRIBUTE MESSAGE "StateWeight<")
