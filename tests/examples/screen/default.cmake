# Kokkos would advise on this variable.
unset(ENV{OMP_PROC_BIND})
succeed()
expect(stdout MATCHES "synthetic, 4000 subjects")
expect(stdout MATCHES "Rule +information")
expect(stdout MATCHES "Individual +4000 tests")
expect(stdout MATCHES "/ truly negative +/ truly positive")
string(REGEX MATCH "Pooled +([0-9]+) tests" pooled "${stdout}")
expect(CMAKE_MATCH_1 LESS 1400)
