! Arrays of each kind. Rank 1's differ from the others' near their ends.
module fields
  implicit none
  type block
    integer :: cells
    real, allocatable :: density(:)
  end type block
  real(8), allocatable, target :: field(:, :), absent(:)
  integer :: tallies(-5:400)
contains
  subroutine look(part, sized, rank)
    real(8) :: part(:, :), sized(*)
    integer :: rank, i
    complex :: waves(2)
    real(16) :: wide(2)
    type(block) :: mine
    real, allocatable :: uneven(:), empty(:)
    real(8), pointer :: row(:)
    waves = [(3, 4), (0, 1)]
    wide = [-1.5, 2.0]
    mine = block(300, [(i, i=1, 300)])
    mine%density(300) = 300 + rank
    uneven = [(i, i=1, 2 + rank)]
    allocate (empty(0))
    row => field(250, :)
    i = 0 ! FILLED
  end subroutine look
end module fields

program arrays
  use mpi
  use fields
  use ieee_arithmetic
  implicit none
  integer :: rank, error, i
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  allocate (field(0:299, 400))
  field = reshape([(i, i=1, size(field))], shape(field))
  tallies = [(i, i=-5, 400)]
  if (rank == 1) then
    field(250, 3) = ieee_value(1d0, ieee_quiet_nan)
    tallies(390) = -9
  end if
  call look(field(0:298:2, 4:1:-1), field, rank)
  call MPI_Finalize(error)
end program arrays
