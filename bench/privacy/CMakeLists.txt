lakkos_add_benchmark(privacy SOURCES main.cpp
                     LIBRARIES lakkos::privacy lakkos::aes lakkos::mpi)
