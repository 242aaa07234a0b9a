// Which kernels a batch takes, and in what order.

#include "magmablas/batched_operations.hpp"

#include <algorithm>

#include "core/tuning.hpp"
#include "magmablas/cuda/batched_kernels.hpp"

namespace gabbro {
namespace cuda {
namespace {

/// Calls f for one class if the sizes are uniform, and otherwise for classes up to orders 4, 8, 16, 24, 32,
/// 64, 128 and so on.
template <class T, class F>
void for_each_size_class(const Batch<T>& A, F f) {
  const int largest = std::max(A.rows.largest, A.cols.largest);
  int above = -1;
  if (!A.is_uniform()) {
    for (Index up_to = 4; up_to < largest;
         up_to = up_to < kLargestSmallOrder ? up_to + std::min<Index>(up_to, 8) : 2 * up_to) {
      f(SizeClass{above, narrow(up_to)});
      above = narrow(up_to);
    }
  }
  f(SizeClass{above, largest});
}

template <class T>
BatchedSolve<T> lu_solve(Transposition transposition, ConstBatch<T> LU, Pivots pivots, Batch<T> B) {
  const bool transposed = transposition != Transposition::kNone;
  const bool conjugated = transposition == Transposition::kAdjoint;
  const RowSwaps swaps = transposed ? RowSwaps::kUndoneLast : RowSwaps::kFirst;
  return {.A = LU,
          .B = B,
          .lower = {true, transposed, conjugated, !transposed},
          .upper = {true, transposed, conjugated, transposed},
          .swaps = pivots.exist() ? swaps : RowSwaps::kNone,
          .pivots = pivots};
}

template <class T>
BatchedSolve<T> cholesky_solve(Triangle triangle, ConstBatch<T> factor, Batch<T> B) {
  const bool upper = triangle == Triangle::kUpper;
  return {.A = factor, .B = B, .lower = {true, upper, upper}, .upper = {true, !upper, !upper}};
}

/// The small kernels solve for one column after another, which pays for many only if the members are tiny.
template <class T>
bool suits_small_solve(SizeClass sizes, const BatchedSolve<T>& solve) {
  const BatchTuning tuned = tuning<T>().batch;
  return sizes.up_to <= kLargestSmallOrder &&
         Index{sizes.up_to} * solve.columns() <= tuned.small_solve_entries &&
         std::min(sizes.up_to, solve.columns()) <= tuned.small_solve_side;
}

template <class T>
void solve_class(CudaQueue& queue, SizeClass sizes, const BatchedSolve<T>& solve) {
  if (invert_tiny(queue, solve)) return;
  if (suits_small_solve(sizes, solve)) {
    return factor_and_solve_small<Factorization::kNone, T>(queue, sizes, {}, solve);
  }
  if (solve_by_columns(queue, sizes, solve) || solve_in_clusters(queue, solve)) return;
  sweep(queue, sizes, solve, {{0, sizes.up_to}, {0, solve.columns()}});
}

/// Left-looking within groups of panels, and right-looking between them. The former moves less data, and the
/// latter has more to do at once. Until the end, each panel of L keeps the order of rows that it was made in.
template <class T>
void factor_lu_blocked(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor) {
  constexpr Index kWidth = kBatchPanel<T>;
  const BatchTuning tuned = tuning<T>().batch;
  const Index n = std::min(sizes.up_to, factor.A.cols.largest);
  const Index steps = std::min<Index>(n, factor.A.rows.largest);
  const bool has_many =
      tuned.members_of_a_size(factor.A.count, factor.A.is_uniform()) >= tuned.lu_left_looking_members;
  const Index group = has_many ? steps : kWidth;
  const bool pivoting = factor.pivots.exist();
  const BatchedSolve<T> update{.A = factor.A.read_only(),
                               .B = factor.A,
                               .lower = {.exists = true, .unit_diagonal = true},
                               .swaps = pivoting ? RowSwaps::kByPanel : RowSwaps::kNone,
                               .pivots = factor.pivots};

  for (Index begin = 0; begin < steps; begin += group) {
    const Index end = round_up(std::min(begin + group, steps), kWidth);
    for (Index first = begin; first < end; first += kWidth) {
      sweep(queue, sizes, update, {{begin, first}, {first, std::min(first + kWidth, n)}});
      factor_lu_panels(queue, sizes, factor, narrow(first));
    }
    sweep(queue, sizes, update, {{begin, end}, {end, n}});
  }
  if (!pivoting) return;
  const BatchedSolve<T> swaps{
      .A = update.A, .B = update.B, .swaps = RowSwaps::kFirst, .pivots = factor.pivots};
  sweep(queue, sizes, swaps, {{kWidth, steps}, {0, (steps - 1) / kWidth * kWidth}, true});
}

/// `solve.B` has no members if there is only a factorisation to do.
template <Factorization Kind, class T>
void factor_and_solve(Queue& any_queue, const BatchedFactor<T>& factor, const BatchedSolve<T>& solve) {
  CudaQueue& queue = cuda_queue(any_queue);
  if (Kind == Factorization::kLu && solve.B.count == 0 && factor_tiny_lu(queue, factor)) return;
  for_each_size_class(factor.A, [&](SizeClass sizes) {
    const bool fused = suits_small_solve(sizes, solve);
    if (sizes.up_to <= kLargestSmallOrder) {
      factor_and_solve_small<Kind>(queue, sizes, factor, fused ? solve : BatchedSolve<T>{.A = solve.A});
    } else if (Kind == Factorization::kLu) {
      factor_lu_blocked(queue, sizes, factor);
    } else if (!factor_cholesky_in_clusters(queue, factor)) {
      factor_cholesky_blocked(queue, sizes, factor);
    }
    if (!fused && solve.B.count > 0) solve_class(queue, sizes, solve);
  });
}

template <class T>
void solve_all(Queue& queue, const BatchedSolve<T>& solve) {
  for_each_size_class(solve.A, [&](SizeClass sizes) { solve_class(cuda_queue(queue), sizes, solve); });
}

template <Scalar T>
class CudaBatchedOperations final : public BatchedOperations<T> {
 public:
  void factor_lu(Queue& queue, Batch<T> A, Pivots pivots, magma_int_t* info) const override {
    factor_and_solve<Factorization::kLu, T>(queue, {A, pivots, false, info}, {.A = A.read_only()});
  }

  void solve_lu(Queue& queue, Transposition transposition, ConstBatch<T> LU, Pivots pivots,
                Batch<T> B) const override {
    solve_all(queue, lu_solve(transposition, LU, pivots, B));
  }

  void factor_and_solve_lu(Queue& queue, Batch<T> A, Pivots pivots, Batch<T> B,
                           magma_int_t* info) const override {
    factor_and_solve<Factorization::kLu, T>(queue, {A, pivots, false, info},
                                            lu_solve(Transposition::kNone, A.read_only(), pivots, B));
  }

  void invert_lu(Queue& queue, ConstBatch<T> LU, Pivots pivots, Batch<T> inverse,
                 magma_int_t* info) const override {
    BatchedSolve<T> solve = lu_solve(Transposition::kNone, LU, pivots, inverse);
    solve.start = Start::kIdentity;
    solve.singular = info;
    solve_all(queue, solve);
  }

  void factor_cholesky(Queue& queue, Triangle triangle, Batch<T> A, magma_int_t* info) const override {
    factor_and_solve<Factorization::kCholesky, T>(queue, {A, {}, triangle == Triangle::kUpper, info},
                                                  {.A = A.read_only()});
  }

  void solve_cholesky(Queue& queue, Triangle triangle, ConstBatch<T> factor, Batch<T> B) const override {
    solve_all(queue, cholesky_solve(triangle, factor, B));
  }

  void factor_and_solve_cholesky(Queue& queue, Triangle triangle, Batch<T> A, Batch<T> B,
                                 magma_int_t* info) const override {
    factor_and_solve<Factorization::kCholesky, T>(queue, {A, {}, triangle == Triangle::kUpper, info},
                                                  cholesky_solve(triangle, A.read_only(), B));
  }

  void substitute(Queue& queue, TriangularForm form, T alpha, ConstBatch<T> A, Batch<T> B) const override {
    // From the right, it is a solve from the left with both matrices transposed.
    const bool right = form.side == Side::kRight;
    const bool transposed = (form.transposition != Transposition::kNone) != right;
    const bool lower = (form.triangle == Triangle::kLower) != transposed;
    const TrianglePass pass{alpha != T{0}, transposed, form.transposition == Transposition::kAdjoint,
                            form.diagonal == Diagonal::kUnit};
    const Start start = alpha == T{0} ? Start::kZeros : alpha == T{1} ? Start::kSides : Start::kScaledSides;
    solve_all<T>(queue, {.A = A,
                         .B = B,
                         .lower = lower ? pass : TrianglePass{},
                         .upper = lower ? TrianglePass{} : pass,
                         .transposed_sides = right,
                         .start = start,
                         .scale = alpha});
  }
};

}  // namespace
}  // namespace cuda

template <Scalar T>
const BatchedOperations<T>& cuda_batched_operations() {
  // Never destroyed, since clients call from static destructors.
  static const auto* const operations = new cuda::CudaBatchedOperations<T>;
  return *operations;
}

#define GABBRO_INSTANTIATE(T) template const BatchedOperations<T>& cuda_batched_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
