// Uses the public headers as a C99 program does. interface_test.cpp checks the results.

#include <gabbro/gabbro.h>
#include <magma.h>
#include <magma_lapack.h>
#include <magma_operators.h>

typedef char enums_are_as_wide_as_int[sizeof(magma_uplo_t) == sizeof(int) ? 1 : -1];

/// Returns (1 + 2i) * (3 - i) after a round trip through the device, or NaN.
magmaDoubleComplex product_from_c(void) {
  const magmaDoubleComplex product = MAGMA_Z_MUL(MAGMA_Z_MAKE(1, 2), MAGMA_Z_MAKE(3, -1));
  magmaDoubleComplex result = MAGMA_Z_NAN;
  magmaDoubleComplex_ptr dx = NULL;
  magma_queue_t queue = NULL;
  magma_queue_create(0, &queue);
  if (magma_zmalloc(&dx, 1) == MAGMA_SUCCESS) {
    magma_zsetvector(1, &product, 1, dx, 1, queue);
    magma_zgetmatrix_async(1, 1, dx, 1, &result, 1, queue);
    magma_queue_sync(queue);
  }
  magma_free(dx);
  magma_queue_destroy(queue);
  return result;
}

/// Solves [[2, 1], [1, 3]] x = b in place with the CPU's LAPACK, and returns the largest |x|.
double solve_from_c(double* b) {
  double A[] = {2, 1, 1, 3};
  const magma_int_t n = 2, nrhs = 1;
  magma_int_t info = 0;
  lapackf77_dposv(MagmaLowerStr, &n, &nrhs, A, &n, b, &n, &info);
  return info == 0 ? lapackf77_dlange(MagmaMaxNormStr, &n, &nrhs, b, &n, NULL) : MAGMA_D_NAN;
}
