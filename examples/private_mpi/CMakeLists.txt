cmake_minimum_required(VERSION 3.25)
project(private_mpi LANGUAGES CXX)

if(NOT TARGET lakkos::privacy_host OR NOT TARGET lakkos::aes)
  find_package(lakkos REQUIRED COMPONENTS privacy_host aes)
endif()
if(NOT TARGET MPI::MPI_CXX)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
if(NOT TARGET CLI11::CLI11)
  find_package(CLI11 REQUIRED)
endif()
include(GNUInstallDirs)

# The library is loaded into the system's programs, so it must not bring the C runtime that the
# quickstart's toolchain may have unpacked for Kokkos.
if(lakkos_loader)
  foreach(flags IN ITEMS CMAKE_MODULE_LINKER_FLAGS CMAKE_EXE_LINKER_FLAGS)
    string(REPLACE "${lakkos_search_path}" "" ${flags} "${${flags}}")
    string(REPLACE "\"-Wl,--dynamic-linker=${lakkos_loader}\"" "" ${flags} "${${flags}}")
  endforeach()
  set(CMAKE_CXX_STANDARD_LIBRARIES "")
  set(CMAKE_INSTALL_RPATH "")
endif()

add_library(
  private_mpi_library MODULE
  children.cpp guards.cpp lane.cpp lifetime.cpp mpi4py.cpp policy.cpp private_comm.cpp process.cpp
  requests.cpp settings.cpp summary.cpp sums.cpp switches.cpp)
target_link_libraries(private_mpi_library PRIVATE lakkos::privacy_host lakkos::aes MPI::MPI_CXX
                                                  ${CMAKE_DL_LIBS})
target_compile_definitions(private_mpi_library PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(
  private_mpi_library
  PROPERTIES OUTPUT_NAME private_mpi
             LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:private_mpi>"
             CXX_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON
             BUILD_WITH_INSTALL_RPATH ON
             INSTALL_RPATH_USE_LINK_PATH ON
             UNITY_BUILD ON
             UNITY_BUILD_BATCH_SIZE 0)

file(RELATIVE_PATH library_folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
add_executable(private_mpi main.cpp run.cpp)
target_link_libraries(private_mpi PRIVATE lakkos::privacy_host CLI11::CLI11)
target_compile_definitions(private_mpi PRIVATE LIBRARY_NAME="libprivate_mpi.so"
                                               LIBRARY_FOLDER="${library_folder}")
add_dependencies(private_mpi private_mpi_library)
install(TARGETS private_mpi private_mpi_library LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
