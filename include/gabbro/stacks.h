/// Whole solves and factorisations of strided stacks of matrices, for bindings to array libraries. Valid C
/// and C++. docs/python.md describes them.
///
/// Inputs are never written, and the leading axes of a call's inputs broadcast against each other as NumPy's
/// do. Each result is packed: column-major matrices with no padding, one after another in the order of a C
/// array. Each array may be in host or device memory, and no result may overlap another array.
#ifndef GABBRO_STACKS_H
#define GABBRO_STACKS_H

#include "gabbro.h"

typedef enum GABBRO_ANY_INT {
  GabbroFloat = 0,
  GabbroDouble = 1,
  GabbroFloatComplex = 2,
  GabbroDoubleComplex = 3
} gabbro_precision_t;

/// An array as DLPack describes one. Its last two axes are the rows and the columns.
typedef struct {
  const void* data;
  int ndim;
  const int64_t* shape;
  /// In elements, of any sign.
  const int64_t* strides;
} gabbro_stack_t;

/// What every call takes and reports.
typedef struct {
  gabbro_precision_t precision;
  /// Whether a NaN or an infinity in an input gives MAGMA_ERR_NAN.
  magma_bool_t check_finite;
  /// The call runs on this queue's device, after its work, and returns finished. NULL is the default stream.
  magma_queue_t queue;

  /// Gets the place in the stack of the first matrix that failed, or else of the one that `rcond` is about.
  int64_t member;
  /// Gets 1, unless solve or inverse met a matrix that is singular to working precision: then an estimate of
  /// the reciprocal of its condition number.
  double rcond;
} gabbro_stack_call_t;

// Each returns 0, a negative status, or LAPACK's positive info for `call->member`. Only lu_factor's results
// are of use after a status that is not 0.

/// X = inverse(A) B, refined from low precision where that is faster. `uplo` is MagmaFull for a general A, or
/// the triangle that holds a positive definite one.
GABBRO_API magma_int_t gabbro_stack_solve(gabbro_stack_call_t* call, magma_uplo_t uplo,
                                          const gabbro_stack_t* A, const gabbro_stack_t* B, void* X);

GABBRO_API magma_int_t gabbro_stack_inverse(gabbro_stack_call_t* call, const gabbro_stack_t* A, void* X);

/// getrf, with min(m, n) pivots for each matrix, counted from 0.
GABBRO_API magma_int_t gabbro_stack_lu_factor(gabbro_stack_call_t* call, const gabbro_stack_t* A, void* LU,
                                              int32_t* pivots);

/// getrs. `pivots` is a stack of columns of int32_t, counted from 0. LU is not checked for being finite.
GABBRO_API magma_int_t gabbro_stack_lu_solve(gabbro_stack_call_t* call, magma_trans_t trans,
                                             const gabbro_stack_t* LU, const gabbro_stack_t* pivots,
                                             const gabbro_stack_t* B, void* X);

/// potrf. The factor's other triangle gets A's.
GABBRO_API magma_int_t gabbro_stack_cholesky_factor(gabbro_stack_call_t* call, magma_uplo_t uplo,
                                                    const gabbro_stack_t* A, void* factor);

/// potrs.
GABBRO_API magma_int_t gabbro_stack_cholesky_solve(gabbro_stack_call_t* call, magma_uplo_t uplo,
                                                   const gabbro_stack_t* factor, const gabbro_stack_t* B,
                                                   void* X);

/// A = Q R, where Q is m x `inner` and R is `inner` x n; `inner` is min(m, n) or m. `reflectors` and `tau`
/// get geqrf's results. Each of the four results may be NULL.
GABBRO_API magma_int_t gabbro_stack_qr(gabbro_stack_call_t* call, const gabbro_stack_t* A, int64_t inner,
                                       void* Q, void* R, void* reflectors, void* tau);

/// The least X that minimises |A X - B|, where singular values up to `cutoff` times the largest count as 0.
/// A negative `cutoff` asks for the default. X has max(m, n) rows: after the first n come the residual's
/// coordinates in an orthonormal basis, or NaN if the rank is below n. `ranks` gets one for each system.
/// A positive status means that the singular values were not found.
GABBRO_API magma_int_t gabbro_stack_least_squares(gabbro_stack_call_t* call, const gabbro_stack_t* A,
                                                  const gabbro_stack_t* B, double cutoff, void* X,
                                                  int32_t* ranks);

/// heev, or with a B hegv of type `itype`, up to the batched routines' order. W is real. V may be NULL.
GABBRO_API magma_int_t gabbro_stack_eigen(gabbro_stack_call_t* call, magma_int_t itype, magma_uplo_t uplo,
                                          const gabbro_stack_t* A, const gabbro_stack_t* B, void* W, void* V);

/// gesvd, up to the batched routine's size. S is real. U and VT are square if `full`, and may be NULL.
GABBRO_API magma_int_t gabbro_stack_svd(gabbro_stack_call_t* call, const gabbro_stack_t* A, magma_bool_t full,
                                        void* U, void* S, void* VT);

#endif
