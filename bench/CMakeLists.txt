# lakkos_add_benchmark(<name> SOURCES <file>... [LIBRARIES <target>...])
#
# Builds bench_<name>, and registers a run of it under the CTest label `bench`.
function(lakkos_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")

  add_executable(bench_${name} ${arg_SOURCES})
  target_include_directories(bench_${name} PRIVATE "${lakkos_SOURCE_DIR}/bench")
  target_link_libraries(bench_${name} PRIVATE ${arg_LIBRARIES} fmt::fmt CLI11::CLI11
                                              nlohmann_json::nlohmann_json)

  add_test(NAME "bench: ${name}" COMMAND bench_${name})
  set_tests_properties("bench: ${name}" PROPERTIES LABELS bench RUN_SERIAL TRUE)
endfunction()

lakkos_add_subdirectories()
