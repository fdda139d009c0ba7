passes(3 "${program}")
expect("${output}" "protected on the world: 5 sums, 200000 values")
