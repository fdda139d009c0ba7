# Copies the headers of a host-only Kokkos and switches CUDA on in the copy. nvcc then compiles
# every kernel for a GPU without a CUDA build of Kokkos, though the result cannot be linked.
function(write_cuda_headers destination)
  get_target_property(folders Kokkos::kokkoscore INTERFACE_INCLUDE_DIRECTORIES)
  find_path(origin KokkosCore_config.h PATHS ${folders} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  file(COPY "${origin}/" DESTINATION "${destination}")

  function(edit header pattern replacement)
    file(READ "${origin}/${header}" text)
    string(REGEX REPLACE "${pattern}" "${replacement}" text "${text}")
    file(WRITE "${destination}/${header}" "${text}")
  endfunction()

  edit(KokkosCore_config.h "/\\* #undef (KOKKOS_(ENABLE_CUDA|ARCH_HOPPER|ARCH_HOPPER90)) \\*/"
       "#define \\1")
  edit(desul/atomics/Config.hpp "/\\* #undef (DESUL_ATOMICS_ENABLE_CUDA) \\*/" "#define \\1")
  edit(KokkosCore_Config_FwdBackend.hpp "#endif" "#include <fwd/Kokkos_Fwd_CUDA.hpp>\n#endif")
  edit(KokkosCore_Config_DeclareBackend.hpp "#endif"
       "#include <decl/Kokkos_Declare_CUDA.hpp>\n#endif")
  edit(KokkosCore_Config_SetupBackend.hpp "#endif"
       "#include <setup/Kokkos_Setup_Cuda.hpp>\n#endif")
endfunction()
