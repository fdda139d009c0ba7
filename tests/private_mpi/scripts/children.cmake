passes(3 "${c}" children refusals)
fails("MPI_Allreduce refused: .* not MPI_INT" 2 "${c}" fatal)
