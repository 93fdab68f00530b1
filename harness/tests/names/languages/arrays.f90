module tables
  implicit none
  integer(8) :: grid(3, 0:4) = 0
end module

program arrays
  use tables
  implicit none
  integer(8), allocatable :: partial(:)
  integer :: i
  allocate(partial(-1:6))
  partial = 0
  !$omp parallel num_threads(1)
  do i = 1, 10000000
    !$omp atomic
    partial(2) = partial(2) + 1
    !$omp atomic
    grid(2, 3) = grid(2, 3) + 1
  end do
  !$omp end parallel
end program
