budgets(short --ranks 1 --epsilon 20 --delta 1e-5 --steps 100)
fails("on rank 1, the budget .*short.1 is missing" 2 "${c}" world)

budgets(short --ranks 1 --first 1 --epsilon 20 --delta 1e-5 --steps 3)
passes(2 "${c}" spend)
expect("${output}" "spent: epsilon (19.99|20) of 20 .*short.1")
fails("never applied: no sum was protected on the world" 2 "${c}")

execute("${tool}" status short --json)
string(JSON spent GET "${output}" budgets 1 epsilon_spent)
expect("${spent}" "^(19.99|20)")

execute("${tool}" create padded --first 010 --ranks 1 --epsilon 1 --delta 1e-5 --steps 0100)
expect("${output}" "^padded.10: .* 100 steps")

execute("${tool}" create short --ranks 3 --epsilon 1 --delta 1e-5)
expect_failure("short.0 exists, and a budget is never replaced")
execute("${tool}" create bad --ranks 3 --epsilon 1 --delta 2)
expect_failure("delta is 2")
execute("${tool}" status bad)
expect_failure("there is no budget bad.0")
execute("${tool}" run ./absent)
expect_failure("cannot run ./absent")
