# Finds NCCL as NCCL::nccl: under NCCL_ROOT or NCCL_HOME, in the usual places, or beside nvcc. The
# CUDA runtime that it needs comes with Kokkos.

find_program(NCCL_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME PATH_SUFFIXES bin)
set(_nccl_toolkit "")
if(NCCL_NVCC)
  get_filename_component(_nccl_toolkit "${NCCL_NVCC}" REALPATH)
  get_filename_component(_nccl_toolkit "${_nccl_toolkit}/../.." ABSOLUTE)
endif()

find_path(NCCL_INCLUDE_DIR nccl.h HINTS ENV NCCL_HOME PATHS ${_nccl_toolkit} PATH_SUFFIXES include)
find_library(NCCL_LIBRARY nccl HINTS ENV NCCL_HOME PATHS ${_nccl_toolkit} PATH_SUFFIXES lib lib64)
mark_as_advanced(NCCL_NVCC NCCL_INCLUDE_DIR NCCL_LIBRARY)

set(NCCL_VERSION "")
if(EXISTS "${NCCL_INCLUDE_DIR}/nccl.h")
  file(STRINGS "${NCCL_INCLUDE_DIR}/nccl.h" NCCL_VERSION REGEX "^#define NCCL_(MAJOR|MINOR|PATCH) ")
  string(REGEX MATCHALL "[0-9]+" NCCL_VERSION "${NCCL_VERSION}")
  list(JOIN NCCL_VERSION "." NCCL_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(NCCL REQUIRED_VARS NCCL_LIBRARY NCCL_INCLUDE_DIR
                                  VERSION_VAR NCCL_VERSION)

if(NCCL_FOUND AND NOT TARGET NCCL::nccl)
  add_library(NCCL::nccl UNKNOWN IMPORTED)
  set_target_properties(NCCL::nccl PROPERTIES IMPORTED_LOCATION "${NCCL_LIBRARY}"
                        INTERFACE_INCLUDE_DIRECTORIES "${NCCL_INCLUDE_DIR}")
endif()
