if(NOT TARGET private_training)
  return()
endif()

function(add_training_test script name label)
  add_example_test(private_training ${script} "${name}" "mpiexec=${MPIEXEC_EXECUTABLE}"
                   "count_flag=${MPIEXEC_NUMPROC_FLAG}" "before=${MPIEXEC_PREFLAGS}"
                   "after=${MPIEXEC_POSTFLAGS}" ${ARGN})
  set(environment ${lakkos_mpi_environment} OMPI_MCA_mpi_yield_when_idle=1
                  OMPI_MCA_hwloc_base_binding_policy=none OMP_NUM_THREADS=1
                  ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties("private_training: ${name}"
                       PROPERTIES ENVIRONMENT "${environment}" LABELS "${label}" TIMEOUT 600)
endfunction()

add_training_test(digits "the digits reach 90% at epsilon 3, masked, on 4 ranks" "" runs=5)
add_training_test(threats "each threat model adds its noise, and is plotted" "")
add_training_test(own_file "a user's file is learnt, with and without sampling" "")
add_training_test(simulate "the simulated error follows the formula up to 8,192 ranks" "")
add_training_test(bad_input "bad input gives one clear line" "")
add_training_test(digits "the digits reach 90% over 200 runs" full runs=200)
