! The inner loop runs over the last index, unless there is an argument.
program main
  implicit none
  real(8), allocatable :: field(:, :)
  real :: now = 0
  allocate (field(1000, 1000), source=1d0)
  do while (now < 0.6)
    if (command_argument_count() == 0) call across(field)
    if (command_argument_count() > 0) call along(field)
    call cpu_time(now)
  end do
  print *, field(2, 2)
contains
  subroutine across(field)
    real(8) :: field(:, :)
    integer :: i, j
    do i = 1, size(field, 1)
      do j = 1, size(field, 2)
        field(i, j) = field(i, j) * 0.5d0 + 1 ! across
      end do
    end do
  end subroutine

  subroutine along(field)
    real(8) :: field(:, :)
    field = field * 0.5d0 + 1
  end subroutine
end program
