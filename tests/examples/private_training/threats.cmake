include("${CMAKE_CURRENT_LIST_DIR}/ranks.cmake")

# One step at (1, 1e-5) needs a multiplier of 3.73063, and 3 ranks scale that by sqrt(3) or sqrt(3/2).
on_ranks(3 0 --threat local,shares,masked --epsilon 1,0.01 --steps 1 --runs 10 --plot a.svg --json)
expect_between(results.1.sum_deviation 6.4616 6.462)
foreach(row IN ITEMS 3 5)
  expect_between(results.${row}.sum_deviation 4.569 4.5693)
endforeach()
expect_between(results.1.wire_epsilon 0.999 1)
expect_between(results.3.wire_epsilon 1.4 1.5)
expect_between(results.5.wire_epsilon 0.999 1)

# The noise must reach the model. Runs score about 12% and 72%, with a deviation of 5 points.
foreach(row IN ITEMS 0 2 4)
  expect_json(results.${row}.accuracy LESS 0.3)
  math(EXPR next "${row} + 1")
  expect_json(results.${next}.accuracy GREATER 0.5)
endforeach()

file(READ "${work}/a.svg" plot)
foreach(name IN ITEMS local shares masked "no noise")
  expect(plot MATCHES ">${name}<")
endforeach()
