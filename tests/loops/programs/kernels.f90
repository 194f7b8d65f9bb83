! The loops of kernels.c. Each is on one line. Build it with -fno-inline.
module kernels
  integer, parameter :: size = 1024
  real(8) :: a(0:size), b(0:2 * size), c(0:size), t = 0
  real(4) :: x(size), y(size)
  integer :: k(0:size), order(size), m = 0
contains
  impure real(8) function opaque(value)
    real(8), intent(in) :: value
    integer, volatile :: seen
    seen = 1
    opaque = value
  end function

  subroutine add(n); do i = 1, n; a(i) = b(i) + c(i); end do; end
  subroutine axpy(n); do i = 1, n; a(i) = a(i) + 1d-9 * b(i); end do; end
  subroutine triad(n); do i = 1, n; a(i) = b(i) + 3 * c(i); end do; end
  subroutine scale(n); do i = 1, n; a(i) = 1.5d0 * b(i); end do; end
  subroutine divide(n); do i = 1, n; a(i) = b(i) / c(i); end do; end
  subroutine root(n); do i = 1, n; a(i) = sqrt(b(i)); end do; end
  subroutine polynomial(n); do i = 1, n; a(i) = ((2 * b(i) + 3) * b(i) + 5) * b(i) + 7; end do; end
  subroutine stencil(n); do i = 1, n; a(i) = 0.25d0 * (b(i - 1) + b(i + 1)) + 0.5d0 * b(i); end do; end
  subroutine singles(n); do i = 1, n; x(i) = y(i) * y(i) + 2; end do; end
  subroutine widen(n); do i = 1, n; a(i) = 2 * real(y(i), 8) + b(i); end do; end
  subroutine sum(n); do i = 1, n; t = t + b(i); end do; end
  subroutine dot(n); do i = 1, n; t = t + b(i) * c(i); end do; end
  subroutine largest(n); do i = 1, n; t = max(t, b(i)); end do; end
  subroutine clamp(n); do i = 1, n; a(i) = min(b(i), c(i)); end do; end
  subroutine masked(n); do i = 1, n; if (b(i) > 1) a(i) = b(i) * c(i); end do; end
  subroutine prefix(n); do i = 1, n; a(i) = a(i - 1) + b(i); end do; end
  subroutine filter(n); do i = 1, n; a(i) = 0.5d0 * a(i - 1) + b(i); end do; end
  subroutine horner(n); do i = 1, n; t = t * 0.5d0 + b(i); end do; end
  subroutine gather(n); do i = 1, n; a(i) = 2 * b(order(i)) + c(i); end do; end
  subroutine scatter(n); do i = 1, n; a(order(i)) = a(order(i)) + 1d-9 * b(i); end do; end
  subroutine every_other(n); do i = 1, n; a(i) = b(2 * i) * b(2 * i + 1); end do; end
  subroutine backwards(n); do i = 1, n; a(i) = 2 * b(n - i) + 1; end do; end
  subroutine search(n); do i = 1, n; if (b(i) * c(i) < 0) exit; end do; m = i; end
  subroutine calls(n); do i = 1, n; a(i) = 2 * opaque(b(i)); end do; end
  subroutine integers(n); do i = 1, n; k(i) = order(i) + 7 * order(i + 1); end do; end
  subroutine integer_sum(n); do i = 1, n; m = m + iand(order(i), 5); end do; end
  subroutine chase(n); do i = 1, n; m = order(iand(m, 511) + 1); end do; end
  subroutine histogram(n); do i = 1, n; k(iand(order(i), 63)) = ieor(k(iand(order(i), 63)), i); end do; end
  subroutine ramp(n); do i = 1, n; a(i) = 0.5d0 * i + b(i); end do; end
  subroutine distance(n); do i = 1, n; a(i) = (b(i) - c(i)) * (b(i) - c(i)) + c(i + 1) * c(i + 1); end do; end

  subroutine repeat(kernel, seconds)
    external :: kernel
    real :: seconds, start, now
    integer, volatile :: n
    integer :: again
    n = size - 1
    call cpu_time(start)
    now = start
    do while (now < start + seconds)
      do again = 1, 100
        call kernel(n)
      end do
      call cpu_time(now)
    end do
  end subroutine
end module

program main
  use kernels
  implicit none
  character(16) :: word
  real :: seconds
  integer :: i
  call get_command_argument(1, word)
  read (word, *) seconds
  b = 2
  c = 3
  y = 4
  order = [(mod(i * 37, size - 1), i = 1, size)]
  call repeat(add, seconds)
  call repeat(axpy, seconds)
  call repeat(triad, seconds)
  call repeat(scale, seconds)
  call repeat(divide, seconds)
  call repeat(root, seconds)
  call repeat(polynomial, seconds)
  call repeat(stencil, seconds)
  call repeat(singles, seconds)
  call repeat(widen, seconds)
  call repeat(sum, seconds)
  call repeat(dot, seconds)
  call repeat(largest, seconds)
  call repeat(clamp, seconds)
  call repeat(masked, seconds)
  call repeat(prefix, seconds)
  call repeat(filter, seconds)
  call repeat(horner, seconds)
  call repeat(gather, seconds)
  call repeat(scatter, seconds)
  call repeat(every_other, seconds)
  call repeat(backwards, seconds)
  call repeat(search, seconds)
  call repeat(calls, seconds)
  call repeat(integers, seconds)
  call repeat(integer_sum, seconds)
  call repeat(chase, seconds)
  call repeat(histogram, seconds)
  call repeat(ramp, seconds)
  call repeat(distance, seconds)
end program
