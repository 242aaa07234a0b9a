/// The routines in single complex precision, as described in gabbro/families/.
#ifndef MAGMA_C_H
#define MAGMA_C_H

#include "gabbro/families/all.h"

GABBRO_DECLARE_ALL(c, magmaFloatComplex)
GABBRO_DECLARE_QR(c, magmaFloatComplex, cun)

#endif
