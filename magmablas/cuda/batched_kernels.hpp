#pragma once

// The kernels for batches. Each launch takes the members of one size class and leaves the others, so that a
// batch of mixed sizes needs neither sorting nor workspace.

#include <cstdint>

#include "core/batch.hpp"
#include "runtime/cuda_queue.hpp"

namespace gabbro::cuda {

/// A warp or part of one keeps a matrix up to this order in its registers.
constexpr int kLargestSmallOrder = 32;

/// Larger matrices are factored and solved in panels of this many columns.
template <class T>
constexpr int kBatchPanel = sizeof(T) == 16 ? 16 : 32;

/// The members whose longer side is more than `above` and at most `up_to`. An empty one counts as 0.
struct SizeClass {
  int above;
  int up_to;
};

/// A substitution with one triangle of the matrix, as seen after the transposition.
struct TrianglePass {
  bool exists = false;
  bool transposed = false;
  bool conjugated = false;
  bool unit_diagonal = false;
};

enum class RowSwaps : std::uint8_t {
  kNone,
  kFirst,
  kUndoneLast,
  /// Each panel's swaps come just before its substitution, as while L is being formed.
  kByPanel
};

/// What a solve starts from.
enum class Start : std::uint8_t { kSides, kScaledSides, kZeros, kIdentity };

/// Any solve with a batch's factors: getrs, getri, potrs or trsm. X overwrites B.
template <class T>
struct BatchedSolve {
  Batch<const T> A;
  Batch<T> B = {};
  /// The lower triangle comes first.
  TrianglePass lower = {};
  TrianglePass upper = {};
  RowSwaps swaps = RowSwaps::kNone;
  Pivots pivots = {};
  bool transposed_sides = false;
  Start start = Start::kSides;
  T scale = {};
  /// If not null, gets the place of the first zero on A's diagonal.
  magma_int_t* singular = nullptr;

  [[nodiscard]] int columns() const { return transposed_sides ? B.rows.largest : B.cols.largest; }
};

enum class Factorization : std::uint8_t { kNone, kLu, kCholesky };

template <class T>
struct BatchedFactor {
  Batch<T> A = {};
  Pivots pivots = {};
  bool upper = false;
  magma_int_t* info = nullptr;
};

/// Factors small members, and then solves with them unless `solve.B` has no members, in one launch.
template <Factorization Kind, Scalar T>
void factor_and_solve_small(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor,
                            const BatchedSolve<T>& solve);

/// At the smallest orders a size given at run time costs as much as the arithmetic, so these two have kernels
/// for fixed ones. They return false, having done nothing, if there is none for the batch.
template <Scalar T>
bool factor_tiny_lu(CudaQueue& queue, const BatchedFactor<T>& factor);
template <Scalar T>
bool invert_tiny(CudaQueue& queue, const BatchedSolve<T>& solve);

/// For a few large members of one size, on Hopper, and not for inverses. They return false, having done
/// nothing, otherwise.
template <Scalar T>
bool factor_cholesky_in_clusters(CudaQueue& queue, const BatchedFactor<T>& factor);
template <Scalar T>
bool solve_in_clusters(CudaQueue& queue, const BatchedSolve<T>& solve);

/// Cholesky of any order.
template <Scalar T>
void factor_cholesky_blocked(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor);

/// LU of the panel whose corner is (first, first). Its swaps reach no other column.
template <Scalar T>
void factor_lu_panels(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor, int first);

/// A solve with a thread for each column. Returns false, having done nothing, unless the members are of
/// middling order, or not much larger than the number of columns.
template <Scalar T>
bool solve_by_columns(CudaQueue& queue, SizeClass sizes, const BatchedSolve<T>& solve);

/// The part of a solve that one launch does: the panels of A within `steps`, for these columns of B.
struct SweepPart {
  Range steps;
  Range cols;
  /// Each column takes only the panels to the right of its own.
  bool later_panels_only = false;
};

/// A solve of any order.
template <Scalar T>
void sweep(CudaQueue& queue, SizeClass sizes, const BatchedSolve<T>& solve, const SweepPart& part);

}  // namespace gabbro::cuda
