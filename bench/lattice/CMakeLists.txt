lakkos_add_benchmark(lattice SOURCES main.cpp kernels.cpp rules.cpp LIBRARIES lakkos::lakkos)
