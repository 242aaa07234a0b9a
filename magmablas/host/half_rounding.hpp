#pragma once

#include "magmablas/half_format.hpp"

namespace gabbro::cpu {

/// Replaces each entry by the value that its FP16 form stands for, so that BLAS multiplies what tensor cores
/// would.
template <SingleScalar T>
void round_to_halves(UpdateMath math, MatrixView<T> A);

}  // namespace gabbro::cpu
