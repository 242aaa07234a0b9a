/// The mixed-precision routines, as described in gabbro/families/mixed.h.
#ifndef MAGMA_ZC_H
#define MAGMA_ZC_H

#include "gabbro/families/mixed.h"

#endif
