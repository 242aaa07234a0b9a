/// The routines in single precision, as described in gabbro/families/.
#ifndef MAGMA_S_H
#define MAGMA_S_H

#include "gabbro/families/all.h"

GABBRO_DECLARE_ALL(s, float)
GABBRO_DECLARE_QR(s, float, sor)

#endif
