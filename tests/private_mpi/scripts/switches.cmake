settings("= gradients , marked")
passes(3 "${c}" named marked)
expect("${output}" "protected on communicator named 'gradients': 2 sums, 80000 values")
expect("${output}" "protected on marked communicators: 4 sums")

settings(=gradients PATIENCE=2)
passes(2 "${c}" callbacks late_info)
fails("private peer_comm" 2 "${c}" peer)
fails("MPI_Comm_idup waits for earlier" 2 "${c}" early_idup)

settings(=marked PATIENCE=)
fails("lakos_private is not a setting" 2 "${c}" typo)
fails("rank 1 has no lakkos_private, but rank 0 has lakkos_private" 2 "${c}" some_mark)
fails("MPI_Win_allocate_shared was called on it before" 2 "${c}" window_first)

# Neither the launcher nor a wrapper is taken for a program that forgot MPI.
settings(=world)
execute("${tool}" run "${mpiexec}" ${ranks_flag} 2 ${before} bash ${after} -c "\"$0\" world && :" "${c}")
expect("${status}" "^0$")
expect("${output}" "protected on the world: 2 sums")
