# expect(<SUCCESS|FAILURE> <text> [REQUEST <components>] [WITHOUT <package>] [SUBDIRECTORY])
function(expect outcome text)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SUBDIRECTORY" "REQUEST;WITHOUT" "")
  set(arguments "-Drequest=${arg_REQUEST}" -UCMAKE_DISABLE_FIND_PACKAGE_* -Ucheckout)
  if(arg_WITHOUT)
    list(APPEND arguments -DCMAKE_DISABLE_FIND_PACKAGE_${arg_WITHOUT}=ON)
  endif()
  if(arg_SUBDIRECTORY)
    list(APPEND arguments "-Dcheckout=${checkout}")
  endif()

  execute_process(
    COMMAND ${configure} -S "${checkout}/tests/package/components" -B "${work}" ${arguments}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  set(actual FAILURE)
  if(status EQUAL 0)
    set(actual SUCCESS)
  endif()

  string(REGEX REPLACE "[ \n]+" " " unwrapped "${output}")
  string(FIND "${unwrapped}" "${text}" position)
  if(NOT actual STREQUAL outcome OR position LESS 0)
    message(SEND_ERROR "With ${arguments}, expected ${outcome} and \"${text}\":\n${output}")
  endif()
endfunction()

expect(SUCCESS "Targets: lakkos::lakkos Kokkos::kokkos.")
expect(SUCCESS "Targets: lakkos::lakkos lakkos::io Kokkos::kokkos fmt::fmt." REQUEST "io")
expect(SUCCESS "Targets: lakkos::io fmt::fmt." REQUEST "io" WITHOUT Kokkos)
expect(SUCCESS "Targets: lakkos::lakkos Kokkos::kokkos."
       REQUEST "OPTIONAL_COMPONENTS io" WITHOUT fmt)
expect(SUCCESS "lakkos::io fmt::fmt." SUBDIRECTORY REQUEST "io" WITHOUT Kokkos)

expect(FAILURE "lakkos::lakkos needs Kokkos" WITHOUT Kokkos)
expect(FAILURE "lakkos::lakkos needs Kokkos" REQUEST "lakkos io" WITHOUT Kokkos)
expect(FAILURE "lakkos::io needs fmt" REQUEST "io" WITHOUT fmt)
expect(FAILURE "no component \"teapot\". It has: lakkos, io" REQUEST "teapot")
expect(FAILURE "no component \"teapot\". It has: lakkos, io" SUBDIRECTORY REQUEST "teapot")
