# The bounds are those of tests/accountant/reference/.
function(expect_between key least most)
  expect_json(${key} GREATER_EQUAL ${least})
  expect_json(${key} LESS_EQUAL ${most})
endfunction()

succeed(--noise-multiplier 1 --sampling-rate 0.01 --steps 1000 --delta 1e-5 --json)
expect_between(epsilon 1.81823678903 1.8284)
expect_between(renyi_epsilon 2.101365 2.101366)
expect_json(steps EQUAL 1000)

succeed(--noise-multiplier 4 --delta 1e-6 --json)
expect_between(epsilon 1.060701862 1.060701863)

succeed(--json)
expect_between(epsilon 2.24106127093 2.382)
succeed()
expect(stdout MATCHES "built-in.*\nEpsilon +2.3818\nRenyi epsilon +2.5967 \\(order 8.1\\)\n$")

succeed(--epsilon 1.8283 --sampling-rate 0.01 --steps 1000 --json)
expect_between(noise_multiplier 0.9999 1.0001)
expect_between(epsilon 1.828 1.8283)

# The exact multiplier is 3.730632, and the text must not round it down.
succeed(--epsilon 1 --ranks 8192)
expect(stdout MATCHES "multiplier +3.7307 \\(solved\\).*\nEpsilon +1\n.*Wire epsilon +39[67][.]")

succeed(--epsilon 1 --ranks 70 --colluders 6 --json)
expect_between(wire_noise_multiplier 0.466328 0.466329)
expect_between(wire_epsilon 10.85 10.95)

succeed(--noise-multiplier 1 --steps 0)
expect(stdout MATCHES "\nEpsilon +0\n")
