#pragma once

#include <variant>

#include "magmablas/column_steps.hpp"
#include "magmablas/reflector_steps.hpp"

namespace gabbro::steps {

/// Every step that a queue can run.
using Step = std::variant<Fill, CopySystem, ScaleRows, ScaleDiagonal, RoundMatrix<false>, RoundMatrix<true>,
                          Normalize, Restore, JudgeResidual, Orthonormalize, Combine, Butterfly, Measure,
                          SwapColumns, Reflect, StoreRebuilt, ExtractReflectors, WeighGram>;

}  // namespace gabbro::steps
