#pragma once

// Solvers for use inside a kernel. Header-only C++17, for nvcc, NVRTC and the CPU.

#include "cholesky.h"
#include "cluster.h"
#include "eigen.h"
#include "least_squares.h"
#include "lu.h"
#include "plan.h"
#include "svd.h"
#include "tridiagonal.h"
