/// Double-precision solutions from single-precision factors, by refinement; and factorisations with FP16
/// updates.
///
/// A solver never changes B. With *iter >= 0, the number of corrections, A is unchanged too, and every column
/// has |b - op(A) x| <= sqrt(n) 2^-53 |op(A)| |x| in each row. With *iter < 0 the system was solved in double
/// precision: A and `ipiv` hold those factors, and `info` is that solve's.
///
/// `dworks` has room for n (n + nrhs) elements, or is NULL. `dworkd` and `dSX` are not used.
#ifndef GABBRO_FAMILIES_MIXED_H
#define GABBRO_FAMILIES_MIXED_H

#include "../../magma_types.h"

/// The leading arguments of a general solver, for a double-precision T and its single-precision S.
#define GABBRO_MIXED_GESV_PARAMETERS(T, S)                                                          \
  magma_trans_t trans, magma_int_t n, magma_int_t nrhs, T *dA, magma_int_t ldda, magma_int_t *ipiv, \
      magma_int_t *dipiv, T *dB, magma_int_t lddb, T *dX, magma_int_t lddx, T *dworkd, S *dworks

/// The same for a positive definite one.
#define GABBRO_MIXED_POSV_PARAMETERS(T)                                                                 \
  magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, T *dA, magma_int_t ldda, T *dB, magma_int_t lddb, \
      T *dX, magma_int_t lddx

#define GABBRO_DECLARE_MIXED(p, T, S)                                                                        \
  /* Classical refinement of factors with single precision's accuracy. */                                    \
  GABBRO_API magma_int_t magma_##p##gesv_gpu(GABBRO_MIXED_GESV_PARAMETERS(T, S), magma_int_t* iter,          \
                                             magma_int_t* info);                                             \
  GABBRO_API magma_int_t magma_##p##posv_gpu(GABBRO_MIXED_POSV_PARAMETERS(T), T* dworkd, S* dworks,          \
                                             magma_int_t* iter, magma_int_t* info);                          \
  /* One solve with single-precision LU factors. `dipiv` is magma_swp2pswp's for `trans`. X may be B. */     \
  GABBRO_API magma_int_t magma_##p##getrs_gpu(magma_trans_t trans, magma_int_t n, magma_int_t nrhs, S* dA,   \
                                              magma_int_t ldda, magma_int_t* dipiv, T* dB, magma_int_t lddb, \
                                              T* dX, magma_int_t lddx, S* dSX, magma_int_t* info);

GABBRO_DECLARE_MIXED(ds, double, float)
GABBRO_DECLARE_MIXED(zc, magmaDoubleComplex, magmaFloatComplex)

/// Turns the swaps in `ipiv` into the row, counted from 0, that each row comes from; for a transpose, into
/// the inverse of that. Both arrays are on the host.
GABBRO_API void magma_swp2pswp(magma_trans_t trans, magma_int_t n, magma_int_t* ipiv, magma_int_t* newipiv);

/// GMRES, with factors of single precision's accuracy.
GABBRO_API magma_int_t magma_dsgesv_iteref_gpu(GABBRO_MIXED_GESV_PARAMETERS(double, float), magma_int_t* iter,
                                               magma_int_t* info);
/// The library picks the update and the iteration that should be fastest.
GABBRO_API magma_int_t magma_dhgesv_iteref_gpu(GABBRO_MIXED_GESV_PARAMETERS(double, float), magma_int_t* iter,
                                               magma_int_t* info);
/// The caller picks them. *facto_time gets the seconds spent on the single-precision factors.
GABBRO_API magma_int_t magma_dxgesv_gmres_gpu(GABBRO_MIXED_GESV_PARAMETERS(double, float),
                                              magma_refinement_t facto_type, magma_refinement_t solver_type,
                                              magma_int_t* iter, magma_int_t* info, double* facto_time);

/// The library picks the update and the iteration that should be fastest. The two are the same.
GABBRO_API magma_int_t magma_dshposv_gpu(GABBRO_MIXED_POSV_PARAMETERS(double), magma_int_t* iter,
                                         magma_int_t* info);
GABBRO_API magma_int_t magma_dshposv_native(GABBRO_MIXED_POSV_PARAMETERS(double), magma_int_t* iter,
                                            magma_int_t* info);
/// FP16 updates. With preprocess > 0 the diagonal that is factored grows by cn 2^-11 of itself. The library
/// scales for FP16's range on its own, so `theta` is not used.
GABBRO_API magma_int_t magma_dshposv_gpu_expert(GABBRO_MIXED_POSV_PARAMETERS(double), double* dworkd,
                                                float* dworks, magma_int_t* iter, magma_mode_t mode,
                                                magma_int_t use_gmres, magma_int_t preprocess, float cn,
                                                float theta, magma_int_t* info);

/// LU in LAPACK's format, whose updates have FP16 operands and FP32 sums. The two are the same.
GABBRO_API magma_int_t magma_hgetrf_gpu(magma_int_t m, magma_int_t n, float* dA, magma_int_t ldda,
                                        magma_int_t* ipiv, magma_int_t* info);
GABBRO_API magma_int_t magma_htgetrf_gpu(magma_int_t m, magma_int_t n, float* dA, magma_int_t ldda,
                                         magma_int_t* ipiv, magma_int_t* info);
/// The same, or with single precision's accuracy if `mp_algo_type` names 32-bit operands.
GABBRO_API magma_int_t magma_xhsgetrf_gpu(magma_int_t m, magma_int_t n, float* dA, magma_int_t ldda,
                                          magma_int_t* ipiv, magma_int_t* info, magma_mp_type_t enable_tc,
                                          magma_mp_type_t mp_algo_type);
GABBRO_API magma_int_t magma_xshgetrf_gpu(magma_int_t m, magma_int_t n, float* dA, magma_int_t ldda,
                                          magma_int_t* ipiv, magma_int_t* info, magma_mp_type_t enable_tc,
                                          magma_mp_type_t mp_algo_type);
/// Cholesky of the lower triangle, with FP16 updates. The two are the same.
GABBRO_API magma_int_t magma_shpotrf_gpu(magma_uplo_t uplo, magma_int_t n, float* dA, magma_int_t ldda,
                                         magma_int_t* info);
GABBRO_API magma_int_t magma_shpotrf_native(magma_uplo_t uplo, magma_int_t n, float* dA, magma_int_t ldda,
                                            magma_int_t* info);

#endif
