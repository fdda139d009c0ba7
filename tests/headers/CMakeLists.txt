# Every header is compiled alone and included twice. The objects are then linked with one that
# includes them all, which catches a definition that lacks `inline`.

set(include_dir "${lakkos_SOURCE_DIR}/include")

add_executable(headers)
target_link_libraries(headers PRIVATE ${lakkos_all_libraries})
target_compile_options(headers PRIVATE -O0)
set_target_properties(headers PROPERTIES UNITY_BUILD FALSE)

# Parsing Kokkos is most of the cost. The GPU compilers cannot precompile it.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP AND NOT Kokkos_ENABLE_SYCL)
  target_precompile_headers(headers PRIVATE <Kokkos_Core.hpp>)
endif()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${include_dir}" "${include_dir}/*.hpp")
set(every_include "")
foreach(header IN LISTS headers)
  lakkos_includes("${include_dir}/${header}" includes)
  lakkos_can_include("${includes}" usable)
  if(NOT usable)
    continue()
  endif()

  set(source "${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT "#include <@header@>\n#include <@header@>\n")
  target_sources(headers PRIVATE "${source}")
  string(APPEND every_include "#include <${header}>\n")

  # Given to a header that does not ask for it, Kokkos would hide a missing include.
  if(NOT "Kokkos_Core.hpp" IN_LIST includes)
    set_source_files_properties("${source}" PROPERTIES SKIP_PRECOMPILE_HEADERS TRUE)
  endif()
endforeach()

file(CONFIGURE OUTPUT main.cpp CONTENT "@every_include@\nint main() {}\n")
target_sources(headers PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/main.cpp")

lakkos_add_build_test("headers: each compiles alone, and all link together" headers)
