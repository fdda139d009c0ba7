lakkos_add_mpi_tests(privacy SOURCES all_reduce.cpp audit.cpp pool.cpp reducer.cpp refusals.cpp
                     LIBRARIES lakkos::privacy RANKS 7)
