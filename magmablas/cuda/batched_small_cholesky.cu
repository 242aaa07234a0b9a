#include "magmablas/cuda/batched_small.cuh"

#define GABBRO_INSTANTIATE(T) GABBRO_INSTANTIATE_SMALL(kCholesky, T)
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)
