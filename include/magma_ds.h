/// The mixed-precision routines, as described in gabbro/families/mixed.h.
#ifndef MAGMA_DS_H
#define MAGMA_DS_H

#include "gabbro/families/mixed.h"

#endif
