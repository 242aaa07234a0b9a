/// The routines in double complex precision, as described in gabbro/families/.
#ifndef MAGMA_Z_H
#define MAGMA_Z_H

#include "gabbro/families/all.h"

GABBRO_DECLARE_ALL(z, magmaDoubleComplex)
GABBRO_DECLARE_QR(z, magmaDoubleComplex, zun)

#endif
