include("${CMAKE_CURRENT_LIST_DIR}/ranks.cmake")

# Each threat model has 14 rows. A simulated error has a standard error of 1%, and may be off by 7%.
succeed(--simulate --epsilon 1 --steps 1 --colluders 0 --plot e.svg --json)
expect_json(simulation STREQUAL ON)
expect_json(results.13.ranks EQUAL 8192)
expect_between(results.13.formula_error 337.65 337.67)  # 3.73063 sqrt(8192)
expect_between(results.13.simulated_error 314 361)
expect_between(results.6.simulated_error 27.7 32)
foreach(row RANGE 14 41)
  expect_between(results.${row}.formula_error 3.7306 3.7307)
  expect_between(results.${row}.simulated_error 3.47 3.99)
endforeach()

# The exact Gaussian epsilon of 3.73063 / sqrt(ranks), for shares on 64 and 8,192 ranks.
expect_between(results.20.wire_epsilon 10.85 10.95)
expect_between(results.27.wire_epsilon 396.5 397.5)
foreach(row IN ITEMS 13 41)
  expect_between(results.${row}.wire_epsilon 0.999 1.001)
endforeach()
file(READ "${work}/e.svg" plot)
expect(plot MATCHES "Simulated error")

# So much noise needs the wide ring. A small model makes it quick.
string(REPEAT "0,0\n" 5 rows)
file(WRITE "${work}/small.csv" "${rows}")
succeed(small.csv --simulate --threat local --epsilon 0.01 --steps 10000 --json)
expect_json(results.13.bits EQUAL 64)
expect_between(results.13.simulated_error 2.05e6 2.36e6)  # 243.785 sqrt(10000 * 8192)
