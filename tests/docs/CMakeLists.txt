# Every ```cpp block of the README and the docs is compiled, so that none goes stale.

include(snippets.cmake)

# A snippet may name a result only to show it.
add_compile_options(-O0 -Wno-unused -Wno-unused-parameter)
link_libraries(${lakkos_all_libraries})

file(GLOB pages CONFIGURE_DEPENDS "${lakkos_SOURCE_DIR}/README.md"
     "${lakkos_SOURCE_DIR}/docs/*.md")
file(GLOB preambles CONFIGURE_DEPENDS *.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  lakkos_includes("${page}" includes)
  set(preamble "${CMAKE_CURRENT_SOURCE_DIR}/${name}.hpp")
  if(preamble IN_LIST preambles)
    lakkos_includes("${preamble}" more)
    list(APPEND includes ${more})
  else()
    set(preamble "")
  endif()
  lakkos_can_include("${includes}" usable)
  if(NOT usable)
    message(STATUS "lakkos: left out the code of ${name}.md")
    continue()
  endif()
  extract_snippets("${page}" "${preamble}" programs fragments)

  foreach(program IN LISTS programs)
    cmake_path(GET program STEM stem)
    add_executable(docs_${stem} "${program}")
    add_test(NAME "docs: the program ${stem} runs" COMMAND docs_${stem})
  endforeach()

  if(fragments)
    add_library(docs_${name} OBJECT "${fragments}")
    lakkos_add_build_test("docs: the fragments of ${name} compile" docs_${name})
  endif()
endforeach()
