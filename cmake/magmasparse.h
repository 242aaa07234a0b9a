/// Gabbro has no sparse routines. The build of Kokkos Kernels includes this header, and uses none.
#ifndef MAGMASPARSE_H
#define MAGMASPARSE_H

#include "magma_v2.h"

#endif
