// LAPACK's Fortran symbols: plain, with the suffix of 64-bit builds, and with the prefix of NumPy's and
// SciPy's wheels.

#include "core/fortran_parameters.hpp"
#include "lapack/dispatch.hpp"

using namespace gabbro::lapack;
using namespace gabbro::lapack::routines;

// clang-format off
#define GABBRO_SYMBOL(name, p, routine, count, ...) \
  static constinit Symbol symbol_##name(#name, #p[0], routine, {__VA_ARGS__}); \
  extern "C" __attribute__((visibility("default"))) int name(GABBRO_##count(GABBRO_PARAMETER)) { \
    static_assert(routine.signature.size() == count); \
    return dispatch(symbol_##name, __builtin_return_address(0), {GABBRO_##count(GABBRO_ARGUMENT)}); }

#define GABBRO_EACH_NAME(MACRO, p, ...) \
  MACRO(p, _, p, __VA_ARGS__) \
  MACRO(p, _64_, p, __VA_ARGS__) \
  MACRO(scipy_##p, _, p, __VA_ARGS__) \
  MACRO(scipy_##p, _64_, p, __VA_ARGS__)

#define GABBRO_ALONE(head, tail, p, stem, ...) GABBRO_SYMBOL(head##stem##tail, p, __VA_ARGS__)
#define GABBRO_WITH_STEPS(head, tail, p, stem, factor, solve, ...) \
  GABBRO_SYMBOL(head##stem##tail, p, __VA_ARGS__, &symbol_##head##factor##tail, &symbol_##head##solve##tail)
#define GABBRO_ROUTINE(...) GABBRO_EACH_NAME(GABBRO_ALONE, __VA_ARGS__)

#define GABBRO_PRECISION(p, unmqr, unmlq, ungqr, unglq) \
  GABBRO_ROUTINE(p, getrf, kGetrf, 6) \
  GABBRO_ROUTINE(p, getrs, kGetrs, 9) \
  GABBRO_EACH_NAME(GABBRO_WITH_STEPS, p, gesv, getrf, getrs, kGesv, 8) \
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
