/* The shortest solve: A x = b with host arrays. */
#include <magma_v2.h>
#include <stdio.h>

int main(void) {
  double a[] = {2, 1, 1, 3}; /* by columns */
  double b[] = {4, 7};       /* x overwrites it */
  magma_int_t pivots[2];
  magma_int_t info = 0;

  magma_dgesv(2, 1, a, 2, pivots, b, 2, &info);

  if (info != 0) {
    fprintf(stderr, "magma_dgesv: %s\n", magma_strerror(info));
    return 1;
  }
  printf("x = (%g, %g)\n", b[0], b[1]);
  return 0;
}
