/// What Gabbro adds to MAGMA's interface. Valid C and C++.
#ifndef GABBRO_GABBRO_H
#define GABBRO_GABBRO_H

#include "../magma_v2.h"

/// The arithmetic of the factorisation behind a solution. All but the first are refined to double precision.
typedef enum GABBRO_ANY_INT {
  GabbroMethodDouble = 0,
  GabbroMethodSingle = 1,
  /// FP32's accuracy on FP16 tensor cores.
  GabbroMethodSplitHalf = 2,
  GabbroMethodHalf = 3
} gabbro_method_t;

typedef struct {
  gabbro_method_t method;
  /// The corrections made to the first solution; with GabbroMethodDouble, those made before giving up.
  magma_int_t steps;
  /// The largest |b - A x| / (|A| |x|) of any row and column; NaN unless the call returned 0.
  double backward_error;
} gabbro_solve_report_t;

/// Solves A X = B to double precision's accuracy, in the way that should be fastest. `uplo` is MagmaFull for
/// a general A, or the triangle that holds a positive definite one. Each matrix may be in host or device
/// memory, and X may be B. Only X is written, and only if the status is 0; any other is as gesv's or posv's.
/// `report` may be NULL, which saves a residual when the solve is in double precision.
GABBRO_API magma_int_t gabbro_dsolve(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, const double* A,
                                     magma_int_t lda, const double* B, magma_int_t ldb, double* X,
                                     magma_int_t ldx, gabbro_solve_report_t* report);
GABBRO_API magma_int_t gabbro_zsolve(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs,
                                     const magmaDoubleComplex* A, magma_int_t lda,
                                     const magmaDoubleComplex* B, magma_int_t ldb, magmaDoubleComplex* X,
                                     magma_int_t ldx, gabbro_solve_report_t* report);

/// The same, and *rcond gets an estimate of the reciprocal of A's condition number in the 1-norm, once its
/// rows and then its columns are scaled to a largest entry of 1; 0 unless the call returns 0. Only factors in
/// double precision can tell, so the method is GabbroMethodDouble unless `rcond` is NULL. With nrhs = 0
/// nothing is factored, and it is NaN.
GABBRO_API magma_int_t gabbro_dsolve_rcond(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs,
                                           const double* A, magma_int_t lda, const double* B, magma_int_t ldb,
                                           double* X, magma_int_t ldx, gabbro_solve_report_t* report,
                                           double* rcond);
GABBRO_API magma_int_t gabbro_zsolve_rcond(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs,
                                           const magmaDoubleComplex* A, magma_int_t lda,
                                           const magmaDoubleComplex* B, magma_int_t ldb,
                                           magmaDoubleComplex* X, magma_int_t ldx,
                                           gabbro_solve_report_t* report, double* rcond);

/// As LAPACK's gecon and pocon, for factors in device memory: *rcond gets an estimate of the reciprocal of
/// A's condition number, given the norm that A had before it was factored. `norm` is MagmaOneNorm or
/// MagmaInfNorm. Factors that are singular or not finite give 0.
#define GABBRO_DECLARE_CONDITION(p, T, R)                                                               \
  GABBRO_API magma_int_t gabbro_##p##gecon_gpu(magma_norm_t norm, magma_int_t n, const T* dA,           \
                                               magma_int_t ldda, R anorm, R* rcond, magma_int_t* info); \
  GABBRO_API magma_int_t gabbro_##p##pocon_gpu(magma_uplo_t uplo, magma_int_t n, const T* dA,           \
                                               magma_int_t ldda, R anorm, R* rcond, magma_int_t* info);

GABBRO_DECLARE_CONDITION(s, float, float)
GABBRO_DECLARE_CONDITION(d, double, double)
GABBRO_DECLARE_CONDITION(c, magmaFloatComplex, float)
GABBRO_DECLARE_CONDITION(z, magmaDoubleComplex, double)

/// "FP64", "FP32", "split FP16" or "FP16".
GABBRO_API const char* gabbro_method_name(gabbro_method_t method);

/// "cuda" or "host"; NULL if the library could not start, and gabbro_last_error says why.
GABBRO_API const char* gabbro_backend_name(void);

/// The cause of this thread's last negative status, or "". Valid until the thread's next call of the library.
GABBRO_API const char* gabbro_last_error(void);

/// How many panels of this thread's last factorisation ran on the CPU and on the device.
GABBRO_API void gabbro_last_panels(magma_int_t* on_cpu, magma_int_t* on_device);

/// The arithmetic of single-precision factorisations.
typedef enum GABBRO_ANY_INT {
  /// Large ones update on FP16 tensor cores, with FP32's accuracy.
  GabbroMathDefault = 0,
  /// FP32 throughout.
  GabbroMathStrict = 1
} gabbro_math_t;

/// Replaces GABBRO_MATH for the calls that start later, on every thread. Returns 0, or a negative status.
GABBRO_API magma_int_t gabbro_set_math(gabbro_math_t math);
GABBRO_API gabbro_math_t gabbro_get_math(void);

/// Hears how much of a factorisation's arithmetic is done: a fraction that rises to 1.
typedef void (*gabbro_progress_t)(double fraction, void* data);

/// Has this thread's factorisations call `callback` after each panel, on this thread, until it is set to
/// NULL. A solver that factors more than once starts again from 0. The callback should be quick, and must not
/// throw.
GABBRO_API void gabbro_set_progress(gabbro_progress_t callback, void* data);

/// Starts to record the steps of this thread's calls.
GABBRO_API void gabbro_timeline_start(void);

/// Stops recording and writes a JSON trace that Perfetto and Chrome open. Returns 0 or a MAGMA_ERR_ code.
GABBRO_API magma_int_t gabbro_timeline_write(const char* path);

#endif
