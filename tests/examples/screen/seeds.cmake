succeed(--json --lattice-size 8)
set(first "${stdout}")
get_json(first_tests tests)

succeed(--json --lattice-size 8 --seed 1 --kokkos-num-threads=1)
expect(stdout STREQUAL "${first}")

succeed(--json --lattice-size 8 --seed 2)
get_json(second_tests tests)
if(first_tests EQUAL second_tests)
  message(FATAL_ERROR "Both seeds took ${first_tests} tests.")
endif()

# The cohort is the same for every seed, and on every platform.
foreach(stdout IN ITEMS "${first}" "${stdout}")
  expect_json(diseases.flu.positives EQUAL 89)
  expect_json(diseases.rsv.positives EQUAL 69)
endforeach()
