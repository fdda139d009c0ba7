lakkos_add_benchmark(nccl SOURCES main.cpp LIBRARIES lakkos::privacy lakkos::mpi lakkos::nccl)
