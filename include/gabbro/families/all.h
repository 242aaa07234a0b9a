/// Every family of routines that magma_{s,d,c,z}.h declare. `p` is the precision's letter and `T` its scalar.
///
/// A routine with `info` stores its status there and also returns it: 0, minus the position of a bad
/// argument, LAPACK's positive value, or a MAGMA_ERR_ code.
#ifndef GABBRO_FAMILIES_ALL_H
#define GABBRO_FAMILIES_ALL_H

#include "cholesky.h"
#include "inspection.h"
#include "inverse.h"
#include "lu.h"
#include "multi_device.h"
#include "qr.h"

#define GABBRO_DECLARE_ALL(p, T)    \
  GABBRO_DECLARE_LU(p, T)           \
  GABBRO_DECLARE_CHOLESKY(p, T)     \
  GABBRO_DECLARE_INVERSE(p, T)      \
  GABBRO_DECLARE_MULTI_DEVICE(p, T) \
  GABBRO_DECLARE_INSPECTION(p, T)

#endif
