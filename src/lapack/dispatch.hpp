#pragma once

#include "lapack/own_lapack.hpp"

namespace gabbro::lapack {

/// Runs a call in the core or in the program's own LAPACK. An exception or a jump from xerbla may leave it.
int dispatch(Symbol& symbol, const void* caller, const Arguments& arguments);

}  // namespace gabbro::lapack
