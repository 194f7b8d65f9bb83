! Formatted and unformatted I/O, and a unit that only the runtime's destructor closes.
program units
  implicit none
  real(8) :: values(50000)
  integer :: i
  values = 0.5d0
  open(10, file='data.txt')
  do i = 1, 5000
    write(10, '(i8, es24.15)') i, values(i)
  end do
  rewind(10)
  read(10, *) i, values(1)
  close(10)
  open(11, file='data.bin', form='unformatted')
  do i = 1, 5
    write(11) values
  end do
  rewind(11)
  read(11) values
  close(11)
  open(12, file='data.open')
  write(12, *) 'never closed'
  print *, sum(values)
end program
