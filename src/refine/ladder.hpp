#pragma once

#include "refine/linear_system.hpp"
#include "refine/refiner.hpp"
#include "refine/scaled_solve.hpp"

namespace gabbro {

/// How to reach a double-precision solution from single-precision factors.
struct MixedPlan {
  /// The one update to try. With none, the ladder starts on the rung that should be fastest, and climbs.
  /// It then also gives GMRES solves in double precision where that helps.
  std::optional<UpdateMath> math{};
  IterationOptions iteration{};
  PanelPlace panels = PanelPlace::kDevice;
  /// Whether the triangular solves run in double precision, on a widened copy of the factors.
  bool wide_solves = false;
  /// A positive definite matrix's diagonal grows by this share of itself before it is factored.
  double shift = 0;
};

/// The last rung that was tried. If the factorisation failed, `refinement` has not converged.
struct MixedResult {
  UpdateMath math = UpdateMath::kStrict;
  FactorResult factorization;
  Refinement refinement;
  /// Over all of the rungs.
  double factor_seconds = 0;
};

/// The ladder, with as many steps as are worth taking before a solve in double precision.
MixedPlan automatic_plan(Index order, bool positive_definite);

/// Whether the automatic plan should beat a solve in double precision.
template <Scalar T>
bool refinement_pays(const LinearSystem<T>& system);

/// Writes X, and a general matrix's `pivots`, only if the refinement converges. `room`, unless it is null,
/// holds n * n elements for the factors. Its own workspace is back in the pools when it returns, finished.
template <Scalar T>
MixedResult solve_by_refinement(Queue& after, const LinearSystem<T>& system, const MixedPlan& plan,
                                MatrixView<T> X, std::span<magma_int_t> pivots, Single<T>* room);

}  // namespace gabbro
