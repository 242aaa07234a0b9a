/// Solvers for matrices that are dealt to a grid of MPI ranks: libgabbro_mp. Valid C and C++.
///
/// Every rank of the grid makes each call, with the same sizes and options, and gets the same `info` back: 0,
/// LAPACK's positive value, minus the position of a bad argument, or a MAGMA_ERR_ code.
#ifndef GABBRO_MP_H
#define GABBRO_MP_H

#include <mpi.h>

#include "gabbro.h"
#include "mp_types.h"

/// For `device`: the ranks of each machine take its devices in turn.
#define GABBRO_MP_DEVICE_BY_RANK (-1)

/// Lays the rows * cols ranks of `comm` out in `order`, and makes this rank's device current.
GABBRO_API int64_t gabbro_mp_grid_create(MPI_Comm comm, int rows, int cols, magma_order_t order, int device,
                                         gabbro_mp_grid_t* grid);
/// Call it on every rank, before MPI_Finalize. NULL is allowed.
GABBRO_API void gabbro_mp_grid_destroy(gabbro_mp_grid_t grid);

typedef struct {
  int rows, cols;
  /// This rank's place, counted from 0, and its device.
  int row, col, device;
  /// "NCCL" or "MPI".
  const char* transport;
  /// What this rank has sent of matrices and vectors since the grid was made.
  int64_t sent_bytes, sent_messages;
} gabbro_mp_grid_info_t;

/// This and the next two concern one rank alone.
GABBRO_API gabbro_mp_grid_info_t gabbro_mp_grid_info(gabbro_mp_grid_t grid);
/// How many of `size` indices a row or column of the grid, one of `count`, holds: ScaLAPACK's numroc.
GABBRO_API int64_t gabbro_mp_local_size(int64_t size, int64_t block, int place, int first, int count);
/// The index that it keeps at `local`, both counted from 0. Either gives -1 for an argument out of range.
GABBRO_API int64_t gabbro_mp_global_index(int64_t local, int64_t block, int place, int first, int count);

/// A submatrix is four arguments, as in ScaLAPACK: this rank's array, in device or host memory; the first row
/// and column, counted from 1; and the descriptor.
#define GABBRO_MP_MATRIX(T, name) \
  T *name, int64_t i##name, int64_t j##name, const gabbro_mp_descriptor_t *desc##name

/// `ipiv`, `tau`, `d` and `e` are whole on every rank, in host memory, and count within the submatrix. With a
/// NULL `ipiv` no rows are swapped. Unless `query` is NULL, the call only fills it in, on this rank alone.
#define GABBRO_DECLARE_MP(p, T, R, unmqr, hetrd)                                                             \
  GABBRO_API int64_t gabbro_mp_##p##getrf(gabbro_mp_grid_t grid, int64_t m, int64_t n,                       \
                                          GABBRO_MP_MATRIX(T, A), int64_t* ipiv,                             \
                                          gabbro_mp_workspace_t* query);                                     \
  GABBRO_API int64_t gabbro_mp_##p##getrs(gabbro_mp_grid_t grid, magma_trans_t trans, int64_t n,             \
                                          int64_t nrhs, GABBRO_MP_MATRIX(const T, A), const int64_t* ipiv,   \
                                          GABBRO_MP_MATRIX(T, B), gabbro_mp_workspace_t* query);             \
  GABBRO_API int64_t gabbro_mp_##p##gesv(gabbro_mp_grid_t grid, int64_t n, int64_t nrhs,                     \
                                         GABBRO_MP_MATRIX(T, A), int64_t* ipiv, GABBRO_MP_MATRIX(T, B),      \
                                         gabbro_mp_workspace_t* query);                                      \
  GABBRO_API int64_t gabbro_mp_##p##potrf(gabbro_mp_grid_t grid, magma_uplo_t uplo, int64_t n,               \
                                          GABBRO_MP_MATRIX(T, A), gabbro_mp_workspace_t* query);             \
  GABBRO_API int64_t gabbro_mp_##p##potrs(gabbro_mp_grid_t grid, magma_uplo_t uplo, int64_t n, int64_t nrhs, \
                                          GABBRO_MP_MATRIX(const T, A), GABBRO_MP_MATRIX(T, B),              \
                                          gabbro_mp_workspace_t* query);                                     \
  GABBRO_API int64_t gabbro_mp_##p##posv(gabbro_mp_grid_t grid, magma_uplo_t uplo, int64_t n, int64_t nrhs,  \
                                         GABBRO_MP_MATRIX(T, A), GABBRO_MP_MATRIX(T, B),                     \
                                         gabbro_mp_workspace_t* query);                                      \
  GABBRO_API int64_t gabbro_mp_##p##geqrf(gabbro_mp_grid_t grid, int64_t m, int64_t n,                       \
                                          GABBRO_MP_MATRIX(T, A), T* tau, gabbro_mp_workspace_t* query);     \
  GABBRO_API int64_t gabbro_mp_##p##unmqr(                                                                   \
      gabbro_mp_grid_t grid, magma_side_t side, magma_trans_t trans, int64_t m, int64_t n, int64_t k,        \
      GABBRO_MP_MATRIX(const T, A), const T* tau, GABBRO_MP_MATRIX(T, C), gabbro_mp_workspace_t* query);     \
  GABBRO_API int64_t gabbro_mp_##p##gels(gabbro_mp_grid_t grid, magma_trans_t trans, int64_t m, int64_t n,   \
                                         int64_t nrhs, GABBRO_MP_MATRIX(T, A), GABBRO_MP_MATRIX(T, B),       \
                                         gabbro_mp_workspace_t* query);                                      \
  GABBRO_API int64_t gabbro_mp_##p##hetrd(gabbro_mp_grid_t grid, magma_uplo_t uplo, int64_t n,               \
                                          GABBRO_MP_MATRIX(T, A), R* d, R* e, T* tau,                        \
                                          gabbro_mp_workspace_t* query);                                     \
  /* `whole` and `ld` count only on the rank `root` of the grid's communicator. */                           \
  GABBRO_API int64_t gabbro_mp_##p##scatter(gabbro_mp_grid_t grid, int64_t m, int64_t n,                     \
                                            GABBRO_MP_MATRIX(T, A), int root, const T* whole, int64_t ld);   \
  GABBRO_API int64_t gabbro_mp_##p##gather(gabbro_mp_grid_t grid, int64_t m, int64_t n,                      \
                                           GABBRO_MP_MATRIX(const T, A), int root, T* whole, int64_t ld);

GABBRO_DECLARE_MP(s, float, float, ormqr, sytrd)
GABBRO_DECLARE_MP(d, double, double, ormqr, sytrd)
GABBRO_DECLARE_MP(c, magmaFloatComplex, float, unmqr, hetrd)
GABBRO_DECLARE_MP(z, magmaDoubleComplex, double, unmqr, hetrd)

/// As LAPACK's dsgesv: refines single-precision factors, and leaves A and B alone. *iter gets the steps
/// taken; or -1 if they did not converge, and A then holds its factors in double precision. X must not
/// overlap B.
GABBRO_API int64_t gabbro_mp_dsgesv(gabbro_mp_grid_t grid, int64_t n, int64_t nrhs,
                                    GABBRO_MP_MATRIX(double, A), int64_t* ipiv,
                                    GABBRO_MP_MATRIX(const double, B), GABBRO_MP_MATRIX(double, X),
                                    int64_t* iter, gabbro_mp_workspace_t* query);
GABBRO_API int64_t gabbro_mp_zcgesv(gabbro_mp_grid_t grid, int64_t n, int64_t nrhs,
                                    GABBRO_MP_MATRIX(magmaDoubleComplex, A), int64_t* ipiv,
                                    GABBRO_MP_MATRIX(const magmaDoubleComplex, B),
                                    GABBRO_MP_MATRIX(magmaDoubleComplex, X), int64_t* iter,
                                    gabbro_mp_workspace_t* query);

#endif
