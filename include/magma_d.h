/// The routines in double precision, as described in gabbro/families/.
#ifndef MAGMA_D_H
#define MAGMA_D_H

#include "gabbro/families/all.h"

GABBRO_DECLARE_ALL(d, double)
GABBRO_DECLARE_QR(d, double, dor)

#endif
