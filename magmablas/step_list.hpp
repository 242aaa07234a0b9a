#pragma once

#include <variant>

#include "magmablas/column_steps.hpp"
#include "magmablas/grid_steps.hpp"
#include "magmablas/reflector_steps.hpp"
#include "magmablas/tridiagonal_steps.hpp"

namespace gabbro::steps {

/// Every step that a queue can run.
using Step = std::variant<Fill, CopySystem, ScaleRows, ScaleDiagonal, RoundMatrix<false>, RoundMatrix<true>,
                          Normalize, Restore, JudgeResidual, Orthonormalize, Combine, Butterfly, Measure,
                          SwapColumns, Reflect, StoreRebuilt, ExtractReflectors, WeighGram, CopySelected,
                          Embed, AddLower, StartReduction, Project, FinishReduction>;

}  // namespace gabbro::steps
