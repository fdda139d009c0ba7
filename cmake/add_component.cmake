# lakkos_add_component(<name> PACKAGES <package>... LIBRARIES <target>...)
#
# Defines lakkos::<name>. Each package provides the library in the same position. Nothing is looked
# up here: a dependency is needed only once somebody asks for the component.
function(lakkos_add_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PACKAGES;LIBRARIES")

  add_library(lakkos_${name} INTERFACE)
  add_library(lakkos::${name} ALIAS lakkos_${name})
  set_target_properties(lakkos_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(lakkos_${name} INTERFACE cxx_std_20)
  target_include_directories(lakkos_${name}
                             INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")

  # Exporting the names as text keeps an install independent of where this build got them.
  foreach(library IN LISTS arg_LIBRARIES)
    target_link_libraries(lakkos_${name} INTERFACE $<BUILD_INTERFACE:${library}>
                                                   $<INSTALL_INTERFACE:$<1:${library}>>)
  endforeach()

  set(lakkos_components ${lakkos_components} ${name} PARENT_SCOPE)
  set(lakkos_${name}_packages ${arg_PACKAGES} PARENT_SCOPE)
  set(lakkos_${name}_libraries ${arg_LIBRARIES} PARENT_SCOPE)
endfunction()
