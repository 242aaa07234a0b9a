// LU and Cholesky on stacks, with their solves and the inverse.

#include <limits>

#include "cholesky/factor.hpp"
#include "cholesky/solve.hpp"
#include "inverse/condition.hpp"
#include "inverse/inverter.hpp"
#include "lu/factor.hpp"
#include "lu/solve.hpp"
#include "magmablas/batched_operations.hpp"
#include "refine/ladder.hpp"
#include "stacks/routines.hpp"

namespace gabbro {
namespace {

/// A batch gives each member's panels to one block of threads. So a few large members are faster one by one,
/// and so are any that fill the device alone.
template <class T>
void for_each_group(StackJob& job, const Stack<T>& A, const std::function<void(Group&)>& body) {
  constexpr Index kLargestBatchOfOne = 64;
  constexpr Index kLargestBatched = 2800;
  constexpr Index kEntriesPerMember = 600 * 600;
  const Index order = std::max(A.rows.length, A.cols.length);
  const bool has_few = A.count <= std::max<Index>(1, order * order / kEntriesPerMember);
  const bool one_by_one = order > kLargestBatched || (order > kLargestBatchOfOne && has_few);
  job.for_each_group(A.count, A.rows.length * A.cols.length * Index{sizeof(T)}, one_by_one, body);
}

/// Loads a group's right-hand sides where their solutions go, and gives a matrix of them for each of A's.
template <class T>
Pile<T> load_sides(Group& group, const Stack<T>& A, const Stack<T>& B, const Pile<T>& X) {
  const Pile<T> sides = group.load(group.own(B), group.own(X));
  return A.count == 1 ? sides.side_by_side() : sides;
}

/// The stack itself, if the algorithms can read it where it is.
template <class T>
std::optional<Pile<T>> as_pile(const Stack<T>& A) {
  const bool regular = A.rows.stride == 1 && A.cols.stride >= A.rows.length &&
                       std::in_range<int>(A.cols.stride) && (A.depth == 1 || A.count == 1);
  if (!regular || !backend().is_device_memory(A.data)) return std::nullopt;
  return Pile<T>{{const_cast<T*>(A.data) + A.offset(0), A.rows.length, A.cols.length, A.cols.stride},
                 A.axes[0].stride,
                 A.count};
}

/// A group's matrices, which become their LU or Cholesky factors.
template <Scalar T>
class Factorization {
 public:
  Factorization(Group& group, const Pile<T>& A, std::optional<Triangle> triangle = {})
      : group_(group), A_(A), triangle_(triangle) {
    const Index steps = triangle ? 0 : std::min(A.rows(), A.cols());
    if (group.alone()) {
      own_pivots_.resize(static_cast<std::size_t>(steps));
    } else {
      info_ = group.packed<magma_int_t>(steps + 1).data();
      pivots_ = Pile<magma_int_t>::packed(info_ + A.count, steps, 1, A.count);
    }
  }

  void factor() {
    if (group_.alone()) {
      Context& context = group_.context();
      record(triangle_ ? factor_cholesky(context, *triangle_, A_[0], {})
                       : factor_lu<T>(context, A_[0], own_pivots_, {}));
    } else if (triangle_) {
      batched_.factor_cholesky(group_.queue(), *triangle_, A_.batch(), info_);
    } else {
      batched_.factor_lu(group_.queue(), A_.batch(), pivots_.addresses(), info_);
    }
  }

  void factor_and_solve(const Pile<T>& B) {
    if (group_.alone()) {
      record(solve_directly<T>(group_.context(), {A_[0], B[0], triangle_}, A_[0], own_pivots_, B[0]));
    } else if (triangle_) {
      batched_.factor_and_solve_cholesky(group_.queue(), *triangle_, A_.batch(), B.batch(), info_);
    } else {
      batched_.factor_and_solve_lu(group_.queue(), A_.batch(), pivots_.addresses(), B.batch(), info_);
    }
  }

  /// Counted from 0.
  void give_pivots(const Pile<int>& target) {
    if (!group_.alone()) return copy_pivots(group_.queue(), {target.stack(), pivots_.data(), nullptr});
    std::vector<int> from_zero(own_pivots_.begin(), own_pivots_.end());
    for (int& pivot : from_zero) --pivot;
    group_.queue().copy<int>({from_zero.data(), target.rows(), 1, target.rows()}, target[0]);
  }

  /// Of the matrices that `original` still holds. One alone is inverted in place, so X must be A.
  void invert(const Stack<T>& original, const Pile<T>& X) {
    if (!group_.alone())
      batched_.invert_lu(group_.queue(), A_.batch().read_only(), pivots_.addresses(), X.batch(), nullptr);
    judge(original);
    if (group_.alone() && group_.is_sound())
      group_.record_failure(0, Inverter<T>(group_.context(), X[0]).invert_from_lu(own_pivots_));
  }

  /// Settles the group, and records its first failure.
  void judge() {
    if (!group_.alone()) group_.judge(info_);
  }

  /// The same, and records a member that is singular to working precision. A condition estimate takes longer
  /// than a small solve, so only the member with the most uneven pivots gets one, and only if they are uneven
  /// enough. In a batch of small members the pivots alone decide.
  void judge(const Stack<T>& original) {
    constexpr double kEpsilon = std::numeric_limits<Real<T>>::epsilon();
    constexpr Index kLargestUnconfirmed = 32;
    const bool confirms = A_.count == 1 || A_.rows() > kLargestUnconfirmed;
    const double bound = confirms ? suspect_pivot_ratio<T>(A_.rows(), triangle_.has_value())
                                  : suspect_pivot_ratio<T>(A_.rows(), triangle_.has_value(), 1);
    steps::Columns diagonals(MatrixView<T>(A_.data(), A_.rows(), A_.count, A_.stride));
    diagonals.row_stride = A_.front.ld() + 1;
    const Findings& found = group_.judge(info_, diagonals, bound);
    if (!found.has_worst() || !group_.is_sound()) return;

    const Index member = found.member();
    if (!confirms) return group_.record_condition(member, std::pow(found.ratio(), triangle_ ? 2 : 1));
    const double rcond = estimate_rcond<T>(group_.context(), {A_[member], triangle_}, Transposition::kNone,
                                           one_norm(original.member(member)));
    if (rcond < kEpsilon) group_.record_condition(member, rcond);
  }

 private:
  void record(const FactorResult& result) { group_.record_failure(0, result.info); }

  double one_norm(Stack<T> A) {
    if (triangle_ == Triangle::kUpper) A = transposed(A);
    const Index n = A.rows.length;
    steps::Columns columns(ConstView<T>(A.data + A.offset(0), n, n, A.cols.stride));
    columns.row_stride = A.rows.stride;
    const std::vector<double> sums =
        measure_columns<T>(group_.context(), columns, n, steps::Gauge::kSum, triangle_.has_value());
    return *std::max_element(sums.begin(), sums.end());
  }

  const BatchedOperations<T>& batched_ = batched_operations<T>();
  Group& group_;
  Pile<T> A_;
  std::optional<Triangle> triangle_;
  /// A batch's are in device memory, and those of one alone on the host.
  magma_int_t* info_ = nullptr;
  Pile<magma_int_t> pivots_;
  std::vector<magma_int_t> own_pivots_;
};

/// Tries to overwrite B with a refined solution. That reads a general A where it lies, in either order, and
/// needs no check of it, since a NaN or an infinity never converges. Any other A is loaded into `copy`.
template <Scalar T>
bool refine(Group& group, std::optional<Triangle> triangle, const Stack<T>& A, MatrixView<T> B,
            std::optional<Pile<T>>& copy) {
  if constexpr (std::is_same_v<Real<T>, double>) {
    LinearSystem<T> system{{nullptr, B.rows(), B.rows(), B.rows()}, B, triangle};
    if (!refinement_pays(system)) return false;
    if (const auto by_columns = as_pile(A); by_columns && !triangle) {
      system.A = by_columns->front;
    } else if (const auto by_rows = as_pile(transposed(A)); by_rows && !triangle) {
      system.A = by_rows->front;
      system.op = Transposition::kTranspose;
    } else {
      system.A = copy.emplace(group.load(A)).front;
    }
    const MixedPlan plan = automatic_plan(system.order(), triangle.has_value());
    return solve_by_refinement<T>(group.queue(), system, plan, B, {}, nullptr).refinement.converged;
  }
  return false;
}

/// Factors that are only read need no copy, unless they must be checked.
template <Scalar T>
Pile<T> readable(Group& group, const Stack<T>& factors, bool checked) {
  if (checked && group.checks_finite()) return group.load(factors);
  if (const std::optional<Pile<T>> in_place = as_pile(factors)) return *in_place;
  const Pile<T> copy = group.workspace<T>(factors.rows.length, factors.cols.length);
  copy_stack(group.queue(), {factors, copy});
  return copy;
}

template <class T>
Pile<T> result_like(StackJob& job, T* callers, const Stack<T>& shape) {
  return job.result(callers, shape.rows.length, shape.cols.length, shape.count);
}

}  // namespace

template <Scalar T>
void SquareStacks<T>::solve(StackJob& job, std::optional<Triangle> triangle, Stack<T> A, Stack<T> B, T* X) {
  A = job.reachable(A);
  B = job.reachable(B);
  const Pile<T> solutions = result_like(job, X, B);
  for_each_group(job, A, [&](Group& group) {
    const Pile<T> sides = load_sides(group, A, B, solutions);
    std::optional<Pile<T>> copy;
    if (group.alone() && refine(group, triangle, group.own(A), sides[0], copy)) return;
    Factorization<T> factors(group, copy ? *copy : group.load(group.own(A)), triangle);
    factors.factor_and_solve(sides);
    factors.judge(group.own(A));
  });
}

template <Scalar T>
void SquareStacks<T>::invert(StackJob& job, Stack<T> A, T* X) {
  A = job.reachable(A);
  const Pile<T> inverses = result_like(job, X, A);
  for_each_group(job, A, [&](Group& group) {
    const Stack<T> own = group.own(A);
    Factorization<T> factors(group, group.alone() ? group.load(own, group.own(inverses)) : group.load(own));
    factors.factor();
    factors.invert(own, group.own(inverses));
  });
}

template <Scalar T>
void SquareStacks<T>::factor_lu(StackJob& job, Stack<T> A, T* LU, int* pivots) {
  A = job.reachable(A);
  const Pile<T> results = result_like(job, LU, A);
  const Pile<int> swaps = job.result(pivots, std::min(A.rows.length, A.cols.length), 1, A.count);
  for_each_group(job, A, [&](Group& group) {
    Factorization<T> factors(group, group.load(group.own(A), group.own(results)));
    factors.factor();
    factors.give_pivots(group.own(swaps));
    factors.judge();
  });
}

template <Scalar T>
void SquareStacks<T>::solve_lu(StackJob& job, Transposition op, Stack<T> LU, Stack<int> pivots, Stack<T> B,
                               T* X) {
  LU = job.reachable(LU);
  pivots = job.reachable(pivots);
  B = job.reachable(B);
  const Pile<T> solutions = result_like(job, X, B);
  const Index n = LU.rows.length;
  for_each_group(job, LU, [&](Group& group) {
    const Pile<magma_int_t> swaps = group.packed<magma_int_t>(n);
    copy_pivots(group.queue(), {group.own(pivots), swaps.data(), group.findings()});
    std::vector<magma_int_t> on_host(group.alone() ? n : 0);
    if (group.alone()) group.queue().copy<magma_int_t>(swaps[0], {on_host.data(), n, 1, n});

    const Pile<T> factors = readable(group, group.own(LU), false);
    const Pile<T> sides = load_sides(group, LU, B, solutions);
    if (group.alone()) return LuSolver<T>(group.context(), on_host, sides[0]).solve(op, factors[0]);
    batched_operations<T>().solve_lu(group.queue(), op, factors.batch().read_only(), swaps.addresses(),
                                     sides.batch());
  });
}

template <Scalar T>
void SquareStacks<T>::factor_cholesky(StackJob& job, Triangle triangle, Stack<T> A, T* factor) {
  A = job.reachable(A);
  const Pile<T> results = result_like(job, factor, A);
  for_each_group(job, A, [&](Group& group) {
    Factorization<T> factors(group, group.load(group.own(A), group.own(results)), triangle);
    factors.factor();
    factors.judge();
  });
}

template <Scalar T>
void SquareStacks<T>::solve_cholesky(StackJob& job, Triangle triangle, Stack<T> factor, Stack<T> B, T* X) {
  factor = job.reachable(factor);
  B = job.reachable(B);
  const Pile<T> solutions = result_like(job, X, B);
  for_each_group(job, factor, [&](Group& group) {
    const Pile<T> factors = readable(group, group.own(factor), true);
    const Pile<T> sides = load_sides(group, factor, B, solutions);
    if (group.alone()) return gabbro::solve_cholesky<T>(group.queue(), triangle, factors[0], sides[0]);
    batched_operations<T>().solve_cholesky(group.queue(), triangle, factors.batch().read_only(),
                                           sides.batch());
  });
}

#define GABBRO_INSTANTIATE(T) template struct SquareStacks<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
