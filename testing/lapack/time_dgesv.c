// A plain LAPACK program. Prints the seconds that its first dgesv takes, and the best of some more.
// Usage: time_dgesv ORDER MORE

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void dgesv_(const int* n, const int* nrhs, double* A, const int* lda, int* ipiv, double* B, const int* ldb,
            int* info);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/// Of a system whose last column is b, in the 1-norm. It overwrites b.
static double backward_error(size_t n, double* system, const double* x) {
  double* const residual = system + n * n;
  double bound = 0, error = 0;
  for (size_t j = 0; j < n; ++j) {
    for (size_t i = 0; i < n; ++i) {
      residual[i] -= system[j * n + i] * x[j];
      bound += fabs(system[j * n + i] * x[j]);
    }
  }
  for (size_t i = 0; i < n; ++i) error += fabs(residual[i]);
  return error / bound;
}

static void fill(size_t count, double* entries) {
  uint64_t state = 1;
  for (size_t i = 0; i < count; ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    entries[i] = (double)(int64_t)(state >> 11) * 0x1p-53 - 0.5;
  }
}

int main(int argc, char** argv) {
  const int n = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0, nrhs = 1;
  if (n < 1) return fputs("Usage: time_dgesv ORDER MORE\n", stderr), 2;
  const long more = strtol(argv[2], NULL, 10);
  const size_t rows = n, entries = rows * (rows + 1);
  double* const system = calloc(2 * entries + rows, sizeof(double));
  if (system == NULL) return perror("time_dgesv"), 1;
  double* const copy = system + entries;
  int* const ipiv = (int*)(copy + entries);
  fill(entries, system);

  // The clock is too coarse for one tiny call, so the time of several includes their copies.
  const int together = n < 64 ? 1000 : 1;
  double first = 0, best = INFINITY;
  int info = 0;
  for (long round = 0; round <= more && info == 0; ++round) {
    double start = now();
    for (int call = 0; call < together; ++call) {
      memcpy(copy, system, entries * sizeof(double));
      if (together == 1) start = now();
      dgesv_(&n, &nrhs, copy, &n, ipiv, copy + rows * rows, &n, &info);
    }
    const double seconds = (now() - start) / together;
    if (round == 0) first = seconds;
    best = fmin(best, seconds);
  }
  const double error = backward_error(rows, system, copy + rows * rows);
  free(system);
  printf("first %.4g best %.4g error %.1e\n", first, best, error);
  return info == 0 && error < 30 * DBL_EPSILON * sqrt(n) ? 0 : 1;
}
