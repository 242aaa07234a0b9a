! Solves a system from host memory, and then again in device memory.
program fortran_solve
  use magma
  implicit none

  integer(magma_int_t), parameter :: n = 3, nrhs = 1
  double precision, parameter :: matrix(n, n) = reshape([2, 1, 0, 4, 3, 1, 0, 1, 4], [n, n])
  double precision, parameter :: sides(n) = [10, 10, 14]
  double precision :: A(n, n), x(n)
  integer(magma_int_t) :: ipiv(n), info, device
  integer(magma_devptr_t) :: dA, dx, queue

  call magmaf_init()

  A = matrix
  x = sides
  call magmaf_dgesv(n, nrhs, A, n, ipiv, x, n, info)
  call show('host memory')

  call magmaf_getdevice(device)
  call magmaf_queue_create(device, queue)
  if (magmaf_dmalloc(dA, n * n) /= 0) error stop 'no device memory'
  if (magmaf_dmalloc(dx, n) /= 0) error stop 'no device memory'
  call magmaf_dsetmatrix(n, n, matrix, n, dA, n, queue)
  call magmaf_dsetmatrix(n, nrhs, sides, n, dx, n, queue)
  call magmaf_dgetrf_gpu(n, n, dA, n, ipiv, info)
  if (info == 0) call magmaf_dgetrs_gpu('N', n, nrhs, dA, n, ipiv, dx, n, info)
  call magmaf_dgetmatrix(n, nrhs, dx, n, x, n, queue)
  call show('device memory')

  info = magmaf_free(dA)
  info = magmaf_free(dx)
  call magmaf_queue_destroy(queue)
  call magmaf_finalize()

contains

  subroutine show(place)
    character(*), intent(in) :: place
    if (info /= 0) error stop 'the solve failed'
    print '(a, ": x =", *(f6.3))', place, x
  end subroutine

end program
