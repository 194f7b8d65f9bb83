! Pointer arrays that are lost in a module, beside the ways in which a main program gets its own.
module makers
  implicit none
  real(8), pointer :: shared(:)
  type bundle
    real(8), pointer :: values(:)
  end type
  type mesh
    real(8), allocatable :: cells(:)
  end type
contains
  subroutine point(argument, holder, n)
    real(8), pointer :: argument(:)
    type(bundle) :: holder
    integer :: n
    real(8), allocatable :: work(:)
    allocate(work(n), source=1d0)
    allocate(argument(n + 1), source=2d0)
    allocate(holder%values(n + 2), source=3d0)
    allocate(shared(n + 3), source=4d0)
    print *, work, argument, holder%values, shared
  end subroutine
  subroutine fill(whole, moved, n)
    type(mesh) :: whole
    real(8), allocatable, target :: moved(:), fresh(:)
    real(8), pointer :: view(:)
    integer :: n
    allocate(whole%cells(n + 10), source=1d0)
    allocate(fresh(n + 11)); view => fresh
    view = 1
    print *, view
    call move_alloc(fresh, moved)
  end subroutine
  function made(n) result(new)
    integer :: n
    type(mesh) :: new
    allocate(new%cells(n + 12), source=1d0)
  end function
end module

program scopes
  use makers
  implicit none
  real(8), allocatable :: grid(:), hosted(:)
  type(mesh) :: whole, other
  integer :: n
  n = command_argument_count() + 1
  call fill(whole, grid, n)
  other = made(n)
  call host
  call lose
  print *, grid, hosted, whole%cells, other%cells
contains
  subroutine host
    allocate(hosted(n + 13), source=1d0)
  end subroutine
  subroutine lose
    real(8), pointer :: list(:)
    type(bundle) :: holder
    call point(list, holder, n)
    nullify(shared)
  end subroutine
end program
