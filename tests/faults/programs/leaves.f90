! Rank 1 fails in the way that the first argument names, while rank 0 waits for it.
subroutine smooth(n, total)
  integer, intent(in) :: n
  real(8), intent(out) :: total
  real(8) :: scratch(n, n) ! array
  scratch = 1
  call random_number(scratch(:, 1))
  total = sum(scratch)
end subroutine

program leaves
  use omp_lib
  implicit none
  include 'mpif.h'
  integer :: rank, err, n, given
  real(8) :: total
  character(16) :: way, word
  call MPI_Init_thread(MPI_THREAD_FUNNELED, given, err)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, err)
  call get_command_argument(1, way)
  call get_command_argument(2, word)
  if (word /= '') read (word, *) n
  if (rank == 1) then
    if (way == 'stop') stop 'zero pivot' ! stop
    if (way == 'error') error stop 'zero pivot' ! error
    if (way == 'eof') then
      open (20, status='scratch')
      read (20, *) total ! eof
    end if
    if (way == 'first') call smooth(n, total)
    if (way == 'worker') then
      !$omp parallel num_threads(2)
      if (omp_get_thread_num() == 1) call smooth(n, total)
      !$omp end parallel
    end if
  end if
  call MPI_Barrier(MPI_COMM_WORLD, err) ! barrier
  call MPI_Finalize(err)
end program
