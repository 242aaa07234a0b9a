/* A solve with device pointers: upload on a queue, solve, download. */
#include <gabbro/gabbro.h>
#include <stdio.h>
#include <stdlib.h>

enum { kOrder = 3 };

static void require(magma_int_t status, const char* call) {
  if (status == MAGMA_SUCCESS) return;
  fprintf(stderr, "%s: %s %s\n", call, magma_strerror(status), gabbro_last_error());
  exit(1);
}

int main(void) {
  const double a[kOrder * kOrder] = {1, 4, 7, 2, 5, 8, 3, 6, 10}; /* by columns */
  const double b[kOrder] = {14, 32, 53};
  double x[kOrder];
  magma_int_t pivots[kOrder]; /* on the host, even for a `_gpu` routine */
  magma_int_t info = 0;

  require(magma_init(), "magma_init");
  magma_queue_t queue = NULL;
  magma_queue_create(0, &queue);

  const magma_int_t ldda = magma_roundup(kOrder, 32); /* aligned columns are faster */
  magmaDouble_ptr device_a = NULL;
  magmaDouble_ptr device_b = NULL;
  require(magma_dmalloc(&device_a, (size_t)ldda * kOrder), "magma_dmalloc");
  require(magma_dmalloc(&device_b, kOrder), "magma_dmalloc");

  magma_dsetmatrix_async(kOrder, kOrder, a, kOrder, device_a, ldda, queue);
  magma_dsetvector_async(kOrder, b, 1, device_b, 1, queue);
  magma_queue_sync(queue);
  require(magma_dgesv_gpu(kOrder, 1, device_a, ldda, pivots, device_b, kOrder, &info), "magma_dgesv_gpu");
  magma_dgetvector(kOrder, device_b, 1, x, 1, queue);
  printf("x = (%g, %g, %g) on the %s back end\n", x[0], x[1], x[2], gabbro_backend_name());

  magma_free(device_a);
  magma_free(device_b);
  magma_queue_destroy(queue);
  magma_finalize();
  return 0;
}
