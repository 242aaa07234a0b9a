// LAPACK's Fortran symbols: plain, with the suffix of 64-bit builds, and with the prefix of NumPy's and
// SciPy's wheels.

#include "lapack/dispatch.hpp"

using namespace gabbro::lapack;
using namespace gabbro::lapack::routines;

// clang-format off
#define GABBRO_5(X) X(p1), X(p2), X(p3), X(p4), X(p5)
#define GABBRO_6(X) GABBRO_5(X), X(p6)
#define GABBRO_7(X) GABBRO_6(X), X(p7)
#define GABBRO_8(X) GABBRO_7(X), X(p8)
#define GABBRO_9(X) GABBRO_8(X), X(p9)
#define GABBRO_11(X) GABBRO_9(X), X(p10), X(p11)
#define GABBRO_13(X) GABBRO_11(X), X(p12), X(p13)
#define GABBRO_14(X) GABBRO_13(X), X(p14)
#define GABBRO_PARAMETER(p) void* p
#define GABBRO_ARGUMENT(p) p

#define GABBRO_SYMBOL(name, p, routine, count) \
  extern "C" __attribute__((visibility("default"))) int name(GABBRO_##count(GABBRO_PARAMETER)) { \
    static_assert(routine.signature.size() == count); \
    static constinit Symbol symbol(#name, #p[0], routine); \
    return dispatch(symbol, __builtin_return_address(0), {GABBRO_##count(GABBRO_ARGUMENT)}); }

#define GABBRO_ROUTINE(p, stem, routine, count) \
  GABBRO_SYMBOL(p##stem##_, p, routine, count) \
  GABBRO_SYMBOL(p##stem##_64_, p, routine, count) \
  GABBRO_SYMBOL(scipy_##p##stem##_, p, routine, count) \
  GABBRO_SYMBOL(scipy_##p##stem##_64_, p, routine, count)

#define GABBRO_PRECISION(p, unmqr, unmlq, ungqr, unglq) \
  GABBRO_ROUTINE(p, getrf, kGetrf, 6) \
  GABBRO_ROUTINE(p, getrs, kGetrs, 9) \
  GABBRO_ROUTINE(p, gesv, kGesv, 8) \
  GABBRO_ROUTINE(p, getri, kGetri, 7) \
  GABBRO_ROUTINE(p, potrf, kPotrf, 5) \
  GABBRO_ROUTINE(p, potrs, kPotrs, 8) \
  GABBRO_ROUTINE(p, posv, kPosv, 8) \
  GABBRO_ROUTINE(p, potri, kPotri, 5) \
  GABBRO_ROUTINE(p, trtri, kTrtri, 6) \
  GABBRO_ROUTINE(p, lauum, kLauum, 5) \
  GABBRO_ROUTINE(p, geqrf, kGeqrf, 8) \
  GABBRO_ROUTINE(p, gelqf, kGelqf, 8) \
  GABBRO_ROUTINE(p, unmqr, kUnmqr, 13) \
  GABBRO_ROUTINE(p, unmlq, kUnmlq, 13) \
  GABBRO_ROUTINE(p, ungqr, kUngqr, 9) \
  GABBRO_ROUTINE(p, unglq, kUnglq, 9) \
  GABBRO_ROUTINE(p, gels, kGels, 11)

GABBRO_PRECISION(s, ormqr, ormlq, orgqr, orglq)
GABBRO_PRECISION(d, ormqr, ormlq, orgqr, orglq)
GABBRO_PRECISION(c, unmqr, unmlq, ungqr, unglq)
GABBRO_PRECISION(z, unmqr, unmlq, ungqr, unglq)
GABBRO_ROUTINE(d, sgesv, kDsgesv, 13)
GABBRO_ROUTINE(z, cgesv, kZcgesv, 14)
GABBRO_ROUTINE(d, sposv, kDsposv, 13)
GABBRO_ROUTINE(z, cposv, kZcposv, 14)
// clang-format on
