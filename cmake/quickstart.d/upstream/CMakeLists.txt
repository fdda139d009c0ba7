# Builds and installs the pinned release of one `package`.
cmake_minimum_required(VERSION 3.25)
project(lakkos_upstream LANGUAGES CXX)

include(ExternalProject)
include(../../pins.cmake)

find_package(OpenMP QUIET COMPONENTS CXX)
set(Kokkos_options -DKokkos_ENABLE_OPENMP=${OpenMP_CXX_FOUND})
set(fmt_options -DFMT_DOC=OFF -DFMT_TEST=OFF)
set(Catch2_options -DCATCH_INSTALL_DOCS=OFF)
set(CLI11_options -DCLI11_BUILD_DOCS=OFF -DCLI11_BUILD_EXAMPLES=OFF -DCLI11_BUILD_TESTS=OFF)
set(nlohmann_json_options -DJSON_BuildTests=OFF)

ExternalProject_Add(
  ${package}
  GIT_REPOSITORY ${lakkos_${package}_repository}
  GIT_TAG ${lakkos_${package}_tag}
  GIT_SHALLOW TRUE
  CMAKE_ARGS ${${package}_options} -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20
             -DCMAKE_POSITION_INDEPENDENT_CODE=ON "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
             "-DCMAKE_INSTALL_PREFIX=${CMAKE_INSTALL_PREFIX}")
