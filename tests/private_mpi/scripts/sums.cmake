settings(ALLOW=broadcasts,gathers,messages)
passes(3 "${c}" sums requests allowed shell)
expect("${output}" "protected on the world: 193 sums")
expect("${output}" "spent: epsilon [0-9.]+ of 50 at delta 1e-05")
expect("${output}" "calls allowed through unprotected: 6\n")

# So much noise needs words of 64 bits.
settings(NOISE_MULTIPLIER=5000)
passes(3 "${c}" sums)

budgets(loose --ranks 3 --epsilon 70 --delta 0.5)
settings(NOISE_MULTIPLIER=0.13)
passes(3 "${c}" signal)
