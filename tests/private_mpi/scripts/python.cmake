set(program "${python}" -B "${CMAKE_CURRENT_LIST_DIR}/../programs/sums.py")
settings(ALLOW=broadcasts,gathers,messages)
passes(3 ${program} world 150)
passes(2 ${program} naive 200)

# On one rank, mpi4py's reductions send nothing.
settings(=marked THREAT=local)
passes(1 ${program} marked 100)
