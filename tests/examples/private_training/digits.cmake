include("${CMAKE_CURRENT_LIST_DIR}/ranks.cmake")

# The noise is keyed by the system. One run scores 93.6% with a deviation of 0.74, so the mean of 5
# clears the goal by 10 standard errors.
on_ranks(4 0 --runs ${runs} --json)
expect_json(results.0.threat STREQUAL masked)
expect_json(colluders EQUAL 1)
expect_json(training_rows EQUAL 1438)
expect_json(held_out_rows EQUAL 359)
expect_json(results.0.accuracy GREATER_EQUAL 0.9)
expect_json(results.0.accuracy_deviation GREATER 0)
expect_json(accuracy_without_noise GREATER 0.93)

# 100 steps are one release with a tenth of the noise. At (3, 1e-5) that needs 1.39059345667.
expect_between(results.0.noise_multiplier 13.905934 13.906)
expect_between(results.0.epsilon_spent 2.999 3)
expect_between(results.0.wire_epsilon 2.999 3)
