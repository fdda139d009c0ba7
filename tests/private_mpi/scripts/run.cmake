# Runs `script` in the empty folder `work`, with a private world and the commands below.
cmake_minimum_required(VERSION 3.25)

function(expect text pattern)
  if(NOT "${text}" MATCHES "${pattern}")
    message(FATAL_ERROR "Expected \"${pattern}\" in \"${text}\".\nThe output was:\n${output}")
  endif()
endfunction()

# execute(<command>...) sets `status`, and `output` to both streams.
function(execute)
  list(JOIN ARGN " " command)
  message(STATUS "Running ${command}")
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${work}" TIMEOUT 120 RESULT_VARIABLE status
                  OUTPUT_VARIABLE output ERROR_VARIABLE output)
  return(PROPAGATE status output)
endfunction()

# settings(<NAME>=<value>...) sets LAKKOS_PRIVATE_<NAME>, or with no name LAKKOS_PRIVATE itself.
function(settings)
  foreach(setting IN LISTS ARGN)
    string(REGEX MATCH "^([A-Z_]*)=(.*)$" _ "${setting}")
    set(value "${CMAKE_MATCH_2}")
    string(REGEX REPLACE "_$" "" name "LAKKOS_PRIVATE_${CMAKE_MATCH_1}")
    if(value STREQUAL "")
      unset(ENV{${name}})
    else()
      set(ENV{${name}} "${value}")
    endif()
  endforeach()
endfunction()

# budgets(<path> <argument>...) creates budgets, and has later runs use them.
function(budgets path)
  execute("${tool}" create ${path} ${ARGN})
  expect("${status}" "^0$")
  settings(BUDGET=${path})
endfunction()

macro(launch ranks)
  execute("${mpiexec}" ${ranks_flag} ${ranks} ${before} "${tool}" ${after} run ${ARGN})
endmacro()

# passes(<ranks> <program> <argument>...) sets `output`.
function(passes)
  launch(${ARGN})
  expect("${status}" "^0$")
  expect("${output}" "finished")
  return(PROPAGATE output)
endfunction()

function(expect_failure pattern)
  expect("${status}" "^[1-9][0-9]*$")
  expect("${output}" "private_mpi: [^\n]*${pattern}")
  if(output MATCHES "finished|FAILED")
    message(FATAL_ERROR "The program went on:\n${output}")
  endif()
endfunction()

# fails(<regex> <ranks> <program> <argument>...) expects a message, and the program stopped.
function(fails pattern)
  launch(${ARGN})
  expect_failure("${pattern}")
endfunction()

separate_arguments(before NATIVE_COMMAND "${before}")
separate_arguments(after NATIVE_COMMAND "${after}")
file(REMOVE_RECURSE "${work}")
file(MAKE_DIRECTORY "${work}")
budgets(budget --ranks 3 --epsilon 50 --delta 1e-5)
settings(=world THREAT=masked COLLUDERS=1 CLIP=2 NOISE_MULTIPLIER=5)
include("${script}")
