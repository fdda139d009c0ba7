# The call from C++, and the preloaded library's settings. Neither links Kokkos.
set(example "${lakkos_SOURCE_DIR}/examples/private_mpi")
add_executable(test_private_mpi main.cpp allreduce.cpp parsing.cpp "${example}/settings.cpp")
target_include_directories(test_private_mpi PRIVATE "${example}")
target_link_libraries(test_private_mpi PRIVATE lakkos_test_support lakkos::privacy_host
                                               MPI::MPI_CXX Catch2::Catch2)
foreach(ranks RANGE 1 4)
  lakkos_add_mpi_run("private_mpi: on ${ranks} ranks" RANKS ${ranks} LABEL unit
                     COMMAND test_private_mpi)
endforeach()

# The rest preload the library into programs that MPI's own compilers build, as a user's are.
if(NOT TARGET private_mpi)
  return()
endif()

# add_preload_test(<script> <name> [<variable>=<value>...])
function(add_preload_test script name)
  string(MAKE_C_IDENTIFIER "${name}" folder)
  list(TRANSFORM ARGN PREPEND -D)
  add_test(NAME "private_mpi: ${name}"
           COMMAND "${CMAKE_COMMAND}" "-Dtool=$<TARGET_FILE:private_mpi>" ${ARGN}
                   "-Dmpiexec=${MPIEXEC_EXECUTABLE}" "-Dranks_flag=${MPIEXEC_NUMPROC_FLAG}"
                   "-Dbefore=${MPIEXEC_PREFLAGS}" "-Dafter=${MPIEXEC_POSTFLAGS}"
                   "-Dwork=${CMAKE_CURRENT_BINARY_DIR}/${folder}"
                   "-Dscript=${CMAKE_CURRENT_SOURCE_DIR}/scripts/${script}.cmake"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/scripts/run.cmake")
  set(environment ${lakkos_mpi_environment} OMPI_MCA_mpi_yield_when_idle=1
                  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_odls_base_sigkill_timeout=0)
  set_tests_properties("private_mpi: ${name}" PROPERTIES ENVIRONMENT "${environment}" PROCESSORS 3)
endfunction()

# add_wrapped_program(<name> <compiler> SOURCES <file>... FLAGS <flag>...)
function(add_wrapped_program name compiler)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;FLAGS")
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/programs/")
  add_custom_command(OUTPUT ${name} COMMAND "${compiler}" ${arg_SOURCES} -o ${name} ${arg_FLAGS}
                     DEPENDS ${arg_SOURCES} programs/check.h VERBATIM)
  add_custom_target(private_mpi_${name} ALL DEPENDS ${name})
endfunction()

# Those of the same MPI: beside mpicxx.mpich stands mpicc.mpich.
cmake_path(GET MPI_CXX_COMPILER PARENT_PATH wrappers)
cmake_path(GET MPI_CXX_COMPILER EXTENSION ending)
find_program(LAKKOS_MPICC mpicc${ending} HINTS "${wrappers}")
find_program(LAKKOS_MPIFORT mpif90${ending} HINTS "${wrappers}")
find_program(LAKKOS_GFORTRAN gfortran)

function(has_mpi4py result python)
  execute_process(COMMAND "${python}" -c "import mpi4py" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Debian's mpi4py is built for its Open MPI. With another MPI, set LAKKOS_MPI4PY_PYTHON to suit it.
file(REAL_PATH "${MPI_CXX_COMPILER}" wrapper)
if(wrapper STREQUAL "/usr/bin/opal_wrapper")
  find_program(LAKKOS_MPI4PY_PYTHON python3 HINTS /usr/bin VALIDATOR has_mpi4py)
endif()

if(LAKKOS_MPICC)
  add_wrapped_program(c "${LAKKOS_MPICC}" SOURCES main.c sums.c communicators.c FLAGS -O1 -lm)
  set(c "c=${CMAKE_CURRENT_BINARY_DIR}/c")
  add_preload_test(sums "C gets sums with noise of the right variance" ${c})
  add_preload_test(threats "each threat has its variance, and shares report the wire" ${c})
  add_preload_test(children "children inherit, and other reductions are refused" ${c})
  add_preload_test(disagree "ranks that disagree all get an error" ${c})
  add_preload_test(budgets "a spent or missing budget stops every rank" ${c})
  add_preload_test(switches "names and info keys switch privacy on" ${c})
  add_preload_test(unapplied "privacy that is never applied fails loudly" ${c})
else()
  message(STATUS "lakkos: found no mpicc, so private_mpi is not tried on C")
endif()

if(LAKKOS_MPIFORT AND LAKKOS_GFORTRAN)
  foreach(binding IN ITEMS header module f08)
    add_wrapped_program(${binding} "${LAKKOS_MPIFORT}" SOURCES sums.F90
                        FLAGS -DBINDING_${binding} -fallow-argument-mismatch -w)
    add_preload_test(fortran "Fortran's ${binding} binding is protected"
                     "program=${CMAKE_CURRENT_BINARY_DIR}/${binding}")
  endforeach()
else()
  message(STATUS "lakkos: found no gfortran, so private_mpi is not tried on Fortran")
endif()

if(LAKKOS_MPI4PY_PYTHON)
  add_preload_test(python "mpi4py is protected, and its pickles refused"
                   "python=${LAKKOS_MPI4PY_PYTHON}")
else()
  message(STATUS "lakkos: found no mpi4py for this MPI, so private_mpi is not tried on Python")
endif()
