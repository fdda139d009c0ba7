include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_destination "${CMAKE_INSTALL_DATADIR}/cmake/lakkos")
set(config_dir "${PROJECT_BINARY_DIR}/config")

install(DIRECTORY include/lakkos TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp")
install(FILES LICENSE TYPE DOC)
install(DIRECTORY cmake/modules DESTINATION "${config_destination}")

# One export for each component, so that loading one never demands another's dependencies.
foreach(component IN LISTS lakkos_components)
  install(TARGETS lakkos_${component} EXPORT lakkos-${component}-targets
          INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT lakkos-${component}-targets NAMESPACE lakkos::
          DESTINATION "${config_destination}")

  set(requests "")
  foreach(package IN LISTS lakkos_${component}_packages)
    string(STRIP "${package} ${lakkos_${package}_minimum}" request)
    list(APPEND requests "${request}")
  endforeach()
  set(libraries ${lakkos_${component}_libraries})
  configure_file(cmake/component.cmake.in "${config_dir}/lakkos-${component}.cmake" @ONLY)
  install(FILES "${config_dir}/lakkos-${component}.cmake" DESTINATION "${config_destination}")
endforeach()

list(JOIN lakkos_components ", " known_components)
configure_file(cmake/lakkosConfig.cmake.in "${config_dir}/lakkosConfig.cmake" @ONLY)
write_basic_package_version_file("${config_dir}/lakkosConfigVersion.cmake"
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES "${config_dir}/lakkosConfig.cmake" "${config_dir}/lakkosConfigVersion.cmake"
        DESTINATION "${config_destination}")
