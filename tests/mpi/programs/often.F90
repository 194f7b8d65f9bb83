! Makes quick calls often enough for the short way, through the module mpi.
program often
  use mpi
  implicit none
  integer :: turn, request, e, out(3) = 1, in(8)

  call MPI_Init(e)
  do turn = 1, 3000
    call MPI_Irecv(in, 8, MPI_INTEGER, 0, 7, MPI_COMM_WORLD, request, e) ! @expect
    call MPI_Send(out, 3, MPI_INTEGER, 0, 7, MPI_COMM_WORLD, e) ! @send
    call MPI_Wait(request, MPI_STATUS_IGNORE, e) ! @wait
  end do
  call MPI_Finalize(e)
end program
