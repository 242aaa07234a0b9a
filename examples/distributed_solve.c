/* Solves a system that is dealt to the ranks, one for each GPU:  mpirun -np 4 distributed_solve */
#include <gabbro/mp.h>
#include <stdio.h>

enum { kOrder = 1000, kBlock = 64 };

/* Ones, and the order on the diagonal, so that each row adds up to 2 * kOrder - 1. */
static double entry(int64_t row, int64_t col) { return row == col ? kOrder : 1; }

int main(int argc, char** argv) {
  int rank, ranks, shape[2] = {0, 0};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, shape);
  gabbro_mp_grid_t grid;
  if (gabbro_mp_grid_create(MPI_COMM_WORLD, shape[1], shape[0], MagmaRowMajor, GABBRO_MP_DEVICE_BY_RANK,
                            &grid) != 0)
    return 1;

  /* Each rank makes only its own entries of A. */
  const gabbro_mp_grid_info_t at = gabbro_mp_grid_info(grid);
  const int rows = (int)gabbro_mp_local_size(kOrder, kBlock, at.row, 0, at.rows);
  const int cols = (int)gabbro_mp_local_size(kOrder, kBlock, at.col, 0, at.cols);
  const int ld = rows + 1;
  const gabbro_mp_descriptor_t desc_a = {kOrder, kOrder, kBlock, kBlock, 0, 0, ld};
  const gabbro_mp_descriptor_t desc_b = {kOrder, 1, kBlock, kBlock, 0, 0, ld};
  double *a = NULL, *da = NULL, *db = NULL;
  if (magma_dmalloc_cpu(&a, ld * cols) || magma_dmalloc(&da, ld * cols) || magma_dmalloc(&db, ld))
    MPI_Abort(MPI_COMM_WORLD, 1);
  for (int j = 0; j < cols; ++j) {
    for (int i = 0; i < rows; ++i) {
      a[i + j * ld] = entry(gabbro_mp_global_index(i, kBlock, at.row, 0, at.rows),
                            gabbro_mp_global_index(j, kBlock, at.col, 0, at.cols));
    }
  }
  magma_dsetmatrix(rows, cols, a, ld, da, ld, NULL);

  /* b comes from rank 0, and x goes back there. Every rank gets the same info. */
  double x[kOrder];
  int64_t pivots[kOrder];
  for (int i = 0; i < kOrder; ++i) x[i] = 2 * kOrder - 1;
  int64_t info = gabbro_mp_dscatter(grid, kOrder, 1, db, 1, 1, &desc_b, 0, x, kOrder);
  if (info == 0) info = gabbro_mp_dgesv(grid, kOrder, 1, da, 1, 1, &desc_a, pivots, db, 1, 1, &desc_b, NULL);
  if (info == 0) info = gabbro_mp_dgather(grid, kOrder, 1, db, 1, 1, &desc_b, 0, x, kOrder);
  if (rank == 0 && info == 0)
    printf("x = (%g, ..., %g) on %d x %d ranks, over %s\n", x[0], x[kOrder - 1], at.rows, at.cols,
           at.transport);

  magma_free_cpu(a);
  magma_free(da);
  magma_free(db);
  gabbro_mp_grid_destroy(grid);
  MPI_Finalize();
  return info != 0;
}
