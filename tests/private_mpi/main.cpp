#include <mpi.h>

#include <catch2/catch_session.hpp>
#include <cstdlib>
#include <iostream>

int main(int argc, char* argv[]) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

  // Every rank takes the same cases in the same order. One that fails ends the job, as the others
  // may be waiting for it.
  Catch::Session session;
  session.configData().runOrder = Catch::TestRunOrder::Declared;
  session.configData().abortAfter = 1;
  const int status = session.run(argc, argv);
  std::cout.flush();
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  MPI_Finalize();
  return status;
}
