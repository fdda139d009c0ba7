include("${CMAKE_CURRENT_LIST_DIR}/pins.cmake")
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/modules")

function(lakkos_download package)
  message(STATUS "lakkos: no ${package} ${lakkos_${package}_minimum} or later is installed; "
                 "downloading ${lakkos_${package}_tag}. Offline, use cmake/quickstart.")
  if(package STREQUAL "Kokkos")
    find_package(OpenMP QUIET COMPONENTS CXX)
    option(Kokkos_ENABLE_OPENMP "Whether to build the OpenMP backend" ${OpenMP_CXX_FOUND})
  endif()

  include(FetchContent)
  FetchContent_Declare(
    ${package}
    GIT_REPOSITORY ${lakkos_${package}_repository}
    GIT_TAG ${lakkos_${package}_tag}
    GIT_SHALLOW TRUE
    SYSTEM
    OVERRIDE_FIND_PACKAGE) # The examples are projects of their own, which call find_package.
  FetchContent_MakeAvailable(${package})
endfunction()

# Provides `library` from, in this order: the parent project, an installed `package`, its pinned
# release. Only a top-level build downloads, as a parent's dependencies are the parent's choice.
# This is a macro so that the package's variables reach the caller.
macro(lakkos_require package library)
  if(NOT TARGET ${library})
    if(PROJECT_IS_TOP_LEVEL AND DEFINED lakkos_${package}_tag)
      find_package(${package} ${lakkos_${package}_minimum} QUIET)
      if(NOT ${package}_FOUND)
        lakkos_download(${package})
      endif()
    else()
      find_package(${package} ${lakkos_${package}_minimum} REQUIRED GLOBAL)
    endif()
  endif()
endmacro()

macro(lakkos_require_components)
  foreach(component IN ITEMS ${ARGN})
    if(NOT component IN_LIST lakkos_components)
      list(JOIN lakkos_components ", " known)
      message(FATAL_ERROR "lakkos has no component \"${component}\". It has: ${known}.")
    endif()
    foreach(package library IN ZIP_LISTS lakkos_${component}_packages lakkos_${component}_libraries)
      lakkos_require(${package} ${library})
    endforeach()
  endforeach()
endmacro()
