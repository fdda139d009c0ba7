lakkos_add_benchmark(analytics SOURCES main.cpp ranks.cpp serve.cpp trees.cpp
                     LIBRARIES lakkos::lakkos lakkos::mpi)
