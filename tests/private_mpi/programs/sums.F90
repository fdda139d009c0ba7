! Built three times: with mpif.h, with use mpi and with use mpi_f08.
! It expects a private world of three ranks, and sums whose noise has a variance of 150.
program sums
#if defined(BINDING_f08)
  use mpi_f08
#elif defined(BINDING_module)
  use mpi
#endif
  implicit none
#if defined(BINDING_header)
  include 'mpif.h'
#endif
#if defined(BINDING_f08)
  type(MPI_Comm) :: child
  type(MPI_Request) :: requests(2)
  type(MPI_Datatype) :: kind_type
#else
  integer :: child, requests(2), kind_type
#endif
  integer, parameter :: many = 40000
  double precision, save :: zeros(many) = 0
  double precision, save, volatile :: doubles(many) = 0
  real, save, volatile :: reals(many) = 0
  integer :: error, rank, counts(2) = 1

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)

  call MPI_Allreduce(zeros, doubles, many, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  call expect_noise(doubles)
  call MPI_Allreduce(MPI_IN_PLACE, reals, many, MPI_REAL, MPI_SUM, MPI_COMM_WORLD, error)
  call expect_noise(dble(reals))

  doubles = 0
  reals = 0
  call MPI_Comm_idup(MPI_COMM_WORLD, child, requests(1), error)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
  call MPI_Iallreduce(zeros, doubles, many, MPI_REAL8, MPI_SUM, child, requests(1), error)
  call MPI_Iallreduce(MPI_IN_PLACE, reals, many, MPI_REAL4, MPI_SUM, child, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call expect_noise(doubles)
  call expect_noise(dble(reals))
  if (requests(2) /= MPI_REQUEST_NULL) error stop 'FAILED: the request is still there'

  doubles = 0
  call MPI_Type_create_f90_real(15, MPI_UNDEFINED, kind_type, error)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, child, error)
  call MPI_Allreduce(zeros, doubles, many, kind_type, MPI_SUM, child, error)
  call expect_noise(doubles)

  call MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_INTEGER, MPI_SUM, child, error)
  call expect_refusal('not MPI_INTEGER')
  call MPI_Reduce(zeros, doubles, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, child, error)
  call expect_refusal('MPI_Reduce refused')

  call MPI_Finalize(error)
  if (rank == 0) print '(a)', 'finished'

contains

  subroutine expect_noise(values)
    double precision, intent(in) :: values(many)
    if (error /= MPI_SUCCESS) error stop 'FAILED: a sum was refused'
    if (abs(sum(values**2) / many / 150 - 1) > 0.05) error stop 'FAILED: the variance is wrong'
  end subroutine

  subroutine expect_refusal(words)
    character(*), intent(in) :: words
    character(MPI_MAX_ERROR_STRING) :: text
    integer :: length, ignored
    call MPI_Error_string(error, text, length, ignored)
    if (index(text, words) == 0) error stop 'FAILED: no refusal'
  end subroutine
end program
