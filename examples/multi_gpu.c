// Deals a positive definite matrix to MAGMA_NUM_GPUS devices, and factors and solves it there.
#include <magma_v2.h>
#include <stdio.h>

enum { N = 1000 };

int main(void) {
  // A = I + all ones, and b = A times ones.
  static double A[N * N];
  static double b[N];
  for (int j = 0; j < N; ++j) {
    for (int i = 0; i < N; ++i) A[i + j * N] = i == j ? 2 : 1;
    b[j] = N + 1;
  }

  // The upper triangle is dealt in blocks of columns.
  const magma_int_t ngpu = magma_num_gpus();
  const magma_int_t nb = magma_get_dpotrf_nb(N);
  const size_t most_columns = (size_t)magma_ceildiv(N, nb * ngpu) * (size_t)nb;
  double* parts[MagmaMaxGPUs] = {NULL};
  magma_queue_t queues[MagmaMaxGPUs] = {NULL};
  magma_int_t info = 0;
  for (int device = 0; device < ngpu && info == 0; ++device) {
    magma_queue_create(device, &queues[device]);  // It also makes the device current.
    info = magma_dmalloc(&parts[device], N * most_columns);
  }

  if (info == 0) {
    magma_dsetmatrix_1D_col_bcyclic(ngpu, N, N, nb, A, N, parts, N, queues);
    magma_dpotrf_mgpu(ngpu, MagmaUpper, N, parts, N, &info);
  }
  if (info == 0) magma_dpotrs_mgpu(ngpu, MagmaUpper, N, 1, parts, N, b, N, &info);
  if (info == 0) printf("x = (%g, ..., %g) on %d devices\n", b[0], b[N - 1], ngpu);

  for (int device = 0; device < ngpu; ++device) {
    magma_free(parts[device]);
    magma_queue_destroy(queues[device]);
  }
  return info != 0;
}
