// The solvers of gabbro/mp.h, which hand their arguments to the core.

#include "mp/grid.hpp"

using namespace gabbro::distributed;

// clang-format off
#define GABBRO_SUBMATRIX(name) {name, i##name, j##name, desc##name}
#define GABBRO_SERVE(p, kind, ...) \
  { return core().serve({.name = __func__, .routine = Routine::kind, .precision = #p[0], .grid = grid, __VA_ARGS__}).info; }

#define GABBRO_DEFINE(p, T, R, unmqr, hetrd) \
  int64_t gabbro_mp_##p##getrf(gabbro_mp_grid_t grid, int64_t m, int64_t n, GABBRO_MP_MATRIX(T, A), int64_t* ipiv, \
                               gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kGetrf, .m = m, .n = n, .A = GABBRO_SUBMATRIX(A), .ipiv = ipiv, .query = query) \
  int64_t gabbro_mp_##p##getrs(gabbro_mp_grid_t grid, magma_trans_t trans, int64_t n, int64_t nrhs, \
                               GABBRO_MP_MATRIX(const T, A), const int64_t* ipiv, GABBRO_MP_MATRIX(T, B), \
                               gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kGetrs, .trans = trans, .n = n, .k = nrhs, .A = GABBRO_SUBMATRIX(A), .B = GABBRO_SUBMATRIX(B), \
                 .ipiv = ipiv, .query = query) \
  int64_t gabbro_mp_##p##gesv(gabbro_mp_grid_t grid, int64_t n, int64_t nrhs, GABBRO_MP_MATRIX(T, A), int64_t* ipiv, \
                              GABBRO_MP_MATRIX(T, B), gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kGesv, .n = n, .k = nrhs, .A = GABBRO_SUBMATRIX(A), .B = GABBRO_SUBMATRIX(B), .ipiv = ipiv, \
                 .query = query) \
  int64_t gabbro_mp_##p##potrf(gabbro_mp_grid_t grid, magma_uplo_t uplo, int64_t n, GABBRO_MP_MATRIX(T, A), \
                               gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kPotrf, .uplo = uplo, .n = n, .A = GABBRO_SUBMATRIX(A), .query = query) \
  int64_t gabbro_mp_##p##potrs(gabbro_mp_grid_t grid, magma_uplo_t uplo, int64_t n, int64_t nrhs, \
                               GABBRO_MP_MATRIX(const T, A), GABBRO_MP_MATRIX(T, B), gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kPotrs, .uplo = uplo, .n = n, .k = nrhs, .A = GABBRO_SUBMATRIX(A), .B = GABBRO_SUBMATRIX(B), \
                 .query = query) \
  int64_t gabbro_mp_##p##posv(gabbro_mp_grid_t grid, magma_uplo_t uplo, int64_t n, int64_t nrhs, \
                              GABBRO_MP_MATRIX(T, A), GABBRO_MP_MATRIX(T, B), gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kPosv, .uplo = uplo, .n = n, .k = nrhs, .A = GABBRO_SUBMATRIX(A), .B = GABBRO_SUBMATRIX(B), \
                 .query = query) \
  int64_t gabbro_mp_##p##geqrf(gabbro_mp_grid_t grid, int64_t m, int64_t n, GABBRO_MP_MATRIX(T, A), T* tau, \
                               gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kGeqrf, .m = m, .n = n, .A = GABBRO_SUBMATRIX(A), .tau = tau, .query = query) \
  int64_t gabbro_mp_##p##unmqr(gabbro_mp_grid_t grid, magma_side_t side, magma_trans_t trans, int64_t m, int64_t n, \
                               int64_t k, GABBRO_MP_MATRIX(const T, A), const T* tau, GABBRO_MP_MATRIX(T, C), \
                               gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kUnmqr, .side = side, .trans = trans, .m = m, .n = n, .k = k, .A = GABBRO_SUBMATRIX(A), \
                 .B = GABBRO_SUBMATRIX(C), .tau = tau, .query = query) \
  int64_t gabbro_mp_##p##gels(gabbro_mp_grid_t grid, magma_trans_t trans, int64_t m, int64_t n, int64_t nrhs, \
                              GABBRO_MP_MATRIX(T, A), GABBRO_MP_MATRIX(T, B), gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kGels, .trans = trans, .m = m, .n = n, .k = nrhs, .A = GABBRO_SUBMATRIX(A), \
                 .B = GABBRO_SUBMATRIX(B), .query = query) \
  int64_t gabbro_mp_##p##hetrd(gabbro_mp_grid_t grid, magma_uplo_t uplo, int64_t n, GABBRO_MP_MATRIX(T, A), R* d, \
                               R* e, T* tau, gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kHetrd, .uplo = uplo, .n = n, .A = GABBRO_SUBMATRIX(A), .tau = tau, .d = d, .e = e, .query = query) \
  int64_t gabbro_mp_##p##scatter(gabbro_mp_grid_t grid, int64_t m, int64_t n, GABBRO_MP_MATRIX(T, A), int root, \
                                 const T* whole, int64_t ld) \
    GABBRO_SERVE(p, kScatter, .m = m, .n = n, .A = GABBRO_SUBMATRIX(A), .root = root, .whole = whole, .ld = ld) \
  int64_t gabbro_mp_##p##gather(gabbro_mp_grid_t grid, int64_t m, int64_t n, GABBRO_MP_MATRIX(const T, A), int root, \
                                T* whole, int64_t ld) \
    GABBRO_SERVE(p, kGather, .m = m, .n = n, .A = GABBRO_SUBMATRIX(A), .root = root, .whole = whole, .ld = ld)

#define GABBRO_DEFINE_MIXED(p, low, T) \
  int64_t gabbro_mp_##p##low##gesv(gabbro_mp_grid_t grid, int64_t n, int64_t nrhs, GABBRO_MP_MATRIX(T, A), \
                                   int64_t* ipiv, GABBRO_MP_MATRIX(const T, B), GABBRO_MP_MATRIX(T, X), \
                                   int64_t* iter, gabbro_mp_workspace_t* query) \
    GABBRO_SERVE(p, kMixedGesv, .n = n, .k = nrhs, .A = GABBRO_SUBMATRIX(A), .B = GABBRO_SUBMATRIX(B), \
                 .X = GABBRO_SUBMATRIX(X), .ipiv = ipiv, .iter = iter, .query = query)

GABBRO_DEFINE(s, float, float, ormqr, sytrd)
GABBRO_DEFINE(d, double, double, ormqr, sytrd)
GABBRO_DEFINE(c, magmaFloatComplex, float, unmqr, hetrd)
GABBRO_DEFINE(z, magmaDoubleComplex, double, unmqr, hetrd)
GABBRO_DEFINE_MIXED(d, s, double)
GABBRO_DEFINE_MIXED(z, c, magmaDoubleComplex)
// clang-format on
