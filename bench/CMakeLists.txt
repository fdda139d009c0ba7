# lakkos_add_benchmark(<name> SOURCES <file>... [LIBRARIES <target>...])
#
# Builds bench_<name>, and registers a run of it under the CTest label `bench`.
function(lakkos_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")

  add_executable(bench_${name} ${arg_SOURCES})
  target_include_directories(bench_${name} PRIVATE "${lakkos_SOURCE_DIR}/bench")
  target_include_directories(bench_${name} SYSTEM PRIVATE "${lakkos_BINARY_DIR}/bench/generated")
  target_link_libraries(bench_${name} PRIVATE ${arg_LIBRARIES} fmt::fmt CLI11::CLI11
                                              nlohmann_json::nlohmann_json)

  add_test(NAME "bench: ${name}" COMMAND bench_${name})
  set_tests_properties("bench: ${name}" PROPERTIES LABELS bench RUN_SERIAL TRUE)
endfunction()

set(before_count ${lakkos_mpi_environment} "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG})
separate_arguments(before_program NATIVE_COMMAND "${MPIEXEC_PREFLAGS}")
separate_arguments(after_program NATIVE_COMMAND "${MPIEXEC_POSTFLAGS}")
foreach(words IN ITEMS before_count before_program after_program)
  list(TRANSFORM ${words} REPLACE "(.+)" "R\"(\\1)\"")
  list(JOIN ${words} ", " ${words})
endforeach()
configure_file(support/mpiexec.hpp.in generated/mpiexec.hpp @ONLY)

lakkos_add_subdirectories()
