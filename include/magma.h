/// The older name of magma_v2.h. It declares the same functions.
#ifndef MAGMA_H
#define MAGMA_H

#ifndef MAGMA_API
#define MAGMA_API 1
#endif

#include "magma_v2.h"

#endif
