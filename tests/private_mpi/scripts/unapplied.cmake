fails("ended without MPI_Finalize" 2 "${c}" world quit)
fails("never applied: the program did not call this MPI's MPI_Init" 1 true)

# `run` notices a wrapper that drops the library, and passes on statuses and signals.
launch(2 env LD_PRELOAD= "${c}" plain)
expect("${status}" "^[1-9]")
expect("${output}" "a wrapper may have replaced LD_PRELOAD")
execute("${tool}" run sh -c "exit 7")
expect("${status}" "^7$")
execute("${tool}" run sh -c "trap 'exit 8' USR1 && kill -USR1 $PPID && while sleep 0.1\ndo :\ndone")
expect("${status}" "^8$")
execute("${tool}" run sh -c "kill -TERM $$")
expect("${status}" "[Tt]erminated")

execute("${mpiexec}" ${before} ${ranks_flag} 1 "${tool}" run "${c}" world :
        ${ranks_flag} 1 env LAKKOS_PRIVATE_CLIP=3 "${tool}" run "${c}" world)
expect_failure("rank 1 has clip 3, but rank 0 has clip 2")

settings(=gradient)
fails("never applied: the program has no communicator named 'gradient'" 2 "${c}" plain)

settings(CLIPP=2)
fails("LAKKOS_PRIVATE_CLIPP is not a setting" 2 "${c}" plain)

# On a busy machine the patience may run out at the start already.
settings(CLIPP= =gradients PATIENCE=0.5)
fails("only some ranks" 2 "${c}" some_name)
execute("${mpiexec}" ${before} ${ranks_flag} 1 "${tool}" run "${c}" plain :
        ${ranks_flag} 1 "${c}" plain)
expect_failure("only some ranks loaded this library")

settings(= THREAT= COLLUDERS= CLIP= NOISE_MULTIPLIER= BUDGET= PATIENCE=)
fails("never applied: no communicator was made private" 2 "${c}" plain)
