#include "core/fortran_parameters.hpp"
#include "mp/scalapack.hpp"

using namespace gabbro::distributed;

// clang-format off
#define GABBRO_SYMBOL(letter, stem, routine, signature, count) \
  extern "C" __attribute__((visibility("default"))) void p##letter##stem##_(GABBRO_##count(GABBRO_PARAMETER)) { \
    static_assert(sizeof(signature) == count + 1); \
    dispatch({"p" #letter #stem "_", Routine::routine, signature}, {GABBRO_##count(GABBRO_ARGUMENT)}); }

#define GABBRO_PRECISION(letter, unmqr, hetrd) \
  GABBRO_SYMBOL(letter, getrf, kGetrf, "mnA...pi", 8) \
  GABBRO_SYMBOL(letter, getrs, kGetrs, "tnkA...pB...i", 13) \
  GABBRO_SYMBOL(letter, gesv, kGesv, "nkA...pB...i", 12) \
  GABBRO_SYMBOL(letter, potrf, kPotrf, "unA...i", 7) \
  GABBRO_SYMBOL(letter, potrs, kPotrs, "unkA...B...i", 12) \
  GABBRO_SYMBOL(letter, posv, kPosv, "unkA...B...i", 12) \
  GABBRO_SYMBOL(letter, geqrf, kGeqrf, "mnA...TWwi", 10) \
  GABBRO_SYMBOL(letter, unmqr, kUnmqr, "stmnkA...TB...Wwi", 17) \
  GABBRO_SYMBOL(letter, gels, kGels, "tmnkA...B...Wwi", 15) \
  GABBRO_SYMBOL(letter, hetrd, kHetrd, "unA...deTWwi", 12)

GABBRO_PRECISION(s, ormqr, sytrd)
GABBRO_PRECISION(d, ormqr, sytrd)
GABBRO_PRECISION(c, unmqr, hetrd)
GABBRO_PRECISION(z, unmqr, hetrd)
// clang-format on
