// Solves a system in ordinary host memory, of any size, and reports progress.
// Usage: out_of_core [N]. Under a small GABBRO_MEMORY_LIMIT it goes out of core.
#include <gabbro/gabbro.h>
#include <stdio.h>
#include <stdlib.h>

static void report(double fraction, void* tenths_shown) {
  int* shown = tenths_shown;
  for (; *shown < (int)(10 * fraction); ++*shown) printf("%d%% factored\n", 10 * (*shown + 1));
}

int main(int argc, char** argv) {
  const long order = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
  const size_t n = order > 0 && order < 10000000 ? (size_t)order : 0;
  double* A = n == 0 ? NULL : malloc((n * n + n) * sizeof(double) + n * sizeof(magma_int_t));
  if (A == NULL) {
    fprintf(stderr, "Usage: out_of_core [N], where an N x N matrix fits in memory\n");
    return 2;
  }
  double* b = A + n * n;
  magma_int_t* ipiv = (magma_int_t*)(b + n);

  // A = I + all ones, and b = A times ones.
  for (size_t j = 0; j < n; ++j) {
    for (size_t i = 0; i < n; ++i) A[i + j * n] = i == j ? 2 : 1;
    b[j] = (double)n + 1;
  }

  // magma_dgesv does the same in one call.
  int tenths_shown = 0;
  magma_int_t info = 0;
  const magma_int_t size = (magma_int_t)n;
  gabbro_set_progress(report, &tenths_shown);
  magma_dgetrf_m(magma_num_gpus(), size, size, A, size, ipiv, &info);
  if (info == 0) magma_dgetrs_m(magma_num_gpus(), MagmaNoTrans, size, 1, A, size, ipiv, b, size, &info);
  if (info == 0) printf("x = (%g, ..., %g)\n", b[0], b[n - 1]);
  free(A);
  return info != 0;
}
