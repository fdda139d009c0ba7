lakkos_add_tests(core KOKKOS SOURCES error.cpp host_memory.cpp memory.cpp)
