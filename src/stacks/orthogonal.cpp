// QR and least squares on stacks.

#include <limits>
#include <numeric>

#include "inverse/inverter.hpp"
#include "magmablas/batched_operations.hpp"
#include "magmablas/host/least_norm.hpp"
#include "qr/factor.hpp"
#include "qr/least_squares.hpp"
#include "stacks/routines.hpp"

namespace gabbro {
namespace {

constexpr Band kDiagonal{0, 0};

template <Scalar T>
std::vector<T> factor_alone(Group& group, MatrixView<T> A) {
  std::vector<T> tau(static_cast<std::size_t>(std::min(A.rows(), A.cols())));
  factor_qr<T>({&group.context()}, CyclicMatrix<T>::whole(A), tau);
  return tau;
}

/// The Frobenius norm of each member.
template <Scalar T>
std::vector<double> norms_of(Group& group, const Pile<T>& squares) {
  const Index n = squares.rows();
  if (group.alone()) {
    const std::vector<double> columns =
        measure_columns<T>(group.context(), squares[0], n, steps::Gauge::kLength);
    return {std::accumulate(columns.begin(), columns.end(), 0.0,
                            [](double sum, double length) { return std::hypot(sum, length); })};
  }
  return measure_columns<T>(group.context(), ConstView<T>(squares.data(), n * n, squares.count, n * n),
                            squares.count, steps::Gauge::kLength);
}

/// Bounds the condition numbers of the upper triangles of `factors` from above, by |R| |inverse(R)| in the
/// Frobenius norm. An estimate could be too small, and would let a lack of rank through.
template <Scalar T>
std::vector<double> condition_bounds(Group& group, const Pile<T>& factors) {
  const Index n = factors.cols();
  const Pile<T> square = group.workspace<T>(n, n);
  copy_stack(group.queue(), {factors.corner(n, n).stack(), square, Band::of(Triangle::kUpper)});
  std::vector<double> bounds = norms_of(group, square);
  if (group.alone()) {
    if (Inverter<T>(group.context(), square[0]).invert_triangle(Triangle::kUpper, Diagonal::kStored) != 0)
      return {INFINITY};
  } else {
    copy_stack(group.queue(), StackCopy::ones(square, kDiagonal));
    batched_operations<T>().substitute(group.queue(), {.triangle = Triangle::kUpper}, T{1},
                                       factors.corner(n, n).batch().read_only(), square.batch());
  }
  const std::vector<double> of_inverses = norms_of(group, square);
  std::transform(bounds.begin(), bounds.end(), of_inverses.begin(), bounds.begin(), std::multiplies<>());
  return bounds;
}

/// Solves again, by the singular values and on the CPU, for a member whose rank QR cannot vouch for.
template <Scalar T>
class SecondOpinion {
 public:
  /// For members of these shapes.
  SecondOpinion(Group& group, Index m, Index n, Index sides)
      : queue_(group.queue()),
        a_(static_cast<std::size_t>(m * n)),
        b_(static_cast<std::size_t>(std::max(m, n) * sides)),
        on_device_(Pile<T>::packed(group.context().array<T>(Memory::kDevice, m * n), m, n, 1)) {}

  /// X has room for the residuals, and holds B. Returns the rank.
  std::optional<int> solve(const Stack<T>& A, MatrixView<T> X, double cutoff) {
    const MatrixView<T> a(a_.data(), on_device_.rows(), on_device_.cols(), on_device_.rows());
    const MatrixView<T> b(b_.data(), X.rows(), X.cols(), X.rows());
    copy_stack(queue_, {A, on_device_});
    queue_.copy<T>(on_device_[0], a);
    queue_.copy<T>(X, b);
    const std::optional<int> rank = cpu::solve_for_least_norm<T>(a, b, cutoff);
    for (Index j = 0; rank < a.cols() && j < b.cols(); ++j)
      std::fill_n(&b(0, j) + a.cols(), b.rows() - a.cols(), std::numeric_limits<Real<T>>::quiet_NaN());
    queue_.copy<T>(b, X);
    return rank;
  }

 private:
  Queue& queue_;
  std::vector<T> a_;
  std::vector<T> b_;
  Pile<T> on_device_;
};

/// NumPy's in double precision. That would be far too large with single precision's epsilon, and the singular
/// values are found in double precision, so there it need only exceed the rounding of the data.
template <Scalar T>
double default_cutoff(Index longer_side) {
  return std::max(8.0 * std::numeric_limits<Real<T>>::epsilon(),
                  static_cast<double>(longer_side) * std::numeric_limits<double>::epsilon());
}

}  // namespace

template <Scalar T>
void OrthogonalStacks<T>::factor_qr(StackJob& job, Stack<T> A, Index inner, Factors results) {
  A = job.reachable(A);
  const Index m = A.rows.length;
  const Index n = A.cols.length;
  const Index steps = std::min(m, n);
  const auto wanted = [&](T* callers, Index rows, Index cols) {
    return callers == nullptr ? job.result(callers, 0, 0, A.count) : job.result(callers, rows, cols, A.count);
  };
  const Pile<T> Q = wanted(results.Q, m, inner);
  const Pile<T> R = wanted(results.R, inner, n);
  const Pile<T> reflectors = wanted(results.reflectors, m, n);
  const Pile<T> tau = wanted(results.tau, steps, 1);
  const Index width = std::max(n, Q.cols());
  if (steps == 0)
    return job.for_each_group(A.count, 0, false, [&](Group& group) {
      copy_stack(group.queue(), StackCopy::ones(group.own(Q), kDiagonal));
    });

  job.for_each_group(A.count, m * width * Index{sizeof(T)}, true, [&](Group& group) {
    const Pile<T> work = group.workspace<T>(m, width);
    const auto give = [&](const Pile<T>& result, Band kept) {
      copy_stack(group.queue(), {work.corner(result.rows(), result.cols()).stack(), group.own(result), kept});
    };
    const std::vector<T> scalars = factor_alone(group, group.load(group.own(A), work.corner(m, n))[0]);
    if (results.tau != nullptr) group.queue().copy<T>({scalars.data(), steps, 1, steps}, group.own(tau)[0]);
    give(R, Band::of(Triangle::kUpper));
    give(reflectors, {});
    if (results.Q == nullptr) return;
    Orthogonal<T> orthogonal(group.context(), work.corner(m, steps)[0], inner);
    orthogonal.take_scalars(scalars.data());
    orthogonal.generate(work.corner(m, inner)[0]);
    give(Q, {});
  });
}

template <Scalar T>
void OrthogonalStacks<T>::least_squares(StackJob& job, Stack<T> A, Stack<T> B, double cutoff, T* X,
                                        int* ranks) {
  A = job.reachable(A);
  B = job.reachable(B);
  const Index m = A.rows.length;
  const Index n = A.cols.length;
  const auto [shorter, longer] = std::minmax(m, n);
  if (cutoff < 0) cutoff = default_cutoff<T>(longer);
  // Room for the rounding in the factorisation.
  const double trusted_below = 1 / (cutoff + 8.0 * std::numeric_limits<Real<T>>::epsilon());
  const Pile<T> solutions = job.result(X, longer, B.cols.length, B.count);
  const Pile<int> found_ranks = job.result(ranks, 1, 1, B.count);

  job.for_each_group(A.count, 2 * m * n * Index{sizeof(T)}, shorter > 0, [&](Group& group) {
    const Stack<T> own = group.own(A);
    const Pile<T> own_solutions = group.own(solutions);
    const Pile<T> sides = A.count == 1 ? own_solutions.side_by_side() : own_solutions;
    const auto load_sides = [&](Range systems) {
      const Pile<T> some = own_solutions.part(systems);
      if (m < n) copy_stack(group.queue(), StackCopy::ones(some, Band::none()));
      group.load(group.own(B).part(systems), some.corner(m, some.cols()));
    };
    load_sides({0, own_solutions.count});
    std::vector<int> own_ranks(static_cast<std::size_t>(own_solutions.count), narrow(shorter));

    if (shorter > 0) {
      const Pile<T> factors = group.load(m < n ? adjoint(own) : own);
      const std::vector<T> tau = factor_alone(group, factors[0]);
      if (sides.cols() > 0)
        LeastSquaresSolver<T>(group.context(), factors[0], sides[0]).solve(tau.data(), m < n);
      const std::vector<double> bounds = condition_bounds(group, factors);

      std::optional<SecondOpinion<T>> second;
      const Index systems_each = own_solutions.count / own.count;
      for (Index k = 0; k < own.count && group.is_sound(); ++k) {
        if (bounds[static_cast<std::size_t>(k)] < trusted_below) continue;
        if (!second) second.emplace(group, m, n, sides.cols());
        load_sides({k * systems_each, (k + 1) * systems_each});
        const std::optional<int> rank = second->solve(own.member(k), sides[k], cutoff);
        if (!rank) group.record_failure(k, 1);
        std::fill_n(own_ranks.begin() + k * systems_each, systems_each, rank.value_or(0));
      }
    }
    group.queue().copy<int>({own_ranks.data(), 1, own_solutions.count, 1},
                            group.own(found_ranks).side_by_side()[0]);
  });
}

#define GABBRO_INSTANTIATE(T) template struct OrthogonalStacks<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
