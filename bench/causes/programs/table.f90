! Writes a table as text, or with any argument in binary.
program table
  implicit none
  real(8) :: values(50000)
  integer :: step, pass, i
  logical :: cured
  cured = command_argument_count() > 0
  values = 0
  open(10, file='table.out', form=merge('unformatted', 'formatted  ', cured))
  do step = 1, 10
    do pass = 1, 48
      values = sin(values + [(i, i = 1, size(values))])
    end do
    call write_table()
  end do
  close(10, status='delete')
contains
  subroutine write_table()
    if (cured) then
      write(10) values
    else
      write(10, '(es24.15)') values
    end if
  end subroutine
end program
