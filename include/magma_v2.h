/// MAGMA's C interface, as Gabbro provides it. Valid C99 and C++.
///
/// Matrices are column-major. A pointer named `d` plus a capital (dA, dB), dx, dy or *_array is device
/// memory; every other pointer is host memory. A routine with a queue is ordered on that queue. One without
/// runs on the current device and returns finished.
#ifndef MAGMA_V2_H
#define MAGMA_V2_H

#ifndef MAGMA_API
#define MAGMA_API 2
#endif

#include "magma_auxiliary.h"
#include "magma_batched.h"
#include "magma_c.h"
#include "magma_copy.h"
#include "magma_d.h"
#include "magma_ds.h"
#include "magma_s.h"
#include "magma_types.h"
#include "magma_z.h"
#include "magma_zc.h"
#include "magmablas.h"

#endif
