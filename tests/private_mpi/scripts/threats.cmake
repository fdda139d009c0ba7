settings(THREAT=local)
passes(3 "${c}" world)
passes(1 "${c}" world)

# Each share has half the variance, so two sums at multiplier 2 show the wire one at multiplier 1,
# whose epsilon is 4.3772.
settings(THREAT=shares NOISE_MULTIPLIER=2)
passes(3 "${c}" world)
expect("${output}" "against the wire or another rank, this run alone cost epsilon 4.378\n")
