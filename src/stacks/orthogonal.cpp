// QR and least squares on stacks.

#include <algorithm>
#include <limits>

#include "inverse/inverter.hpp"
#include "magmablas/batched_operations.hpp"
#include "magmablas/batched_qr.hpp"
#include "magmablas/host/least_norm.hpp"
#include "qr/factor.hpp"
#include "qr/least_squares.hpp"
#include "stacks/routines.hpp"

namespace gabbro {
namespace {

/// A batch gives each member and its right-hand sides to one block of threads, which is slow for a few large
/// ones.
bool goes_one_by_one(const StackLayout& A, Index sides) {
  constexpr Index kLargestBatchOfOne = 32;
  constexpr Index kEntriesPerMember = Index{128} * 128;
  const auto [shorter, longer] = std::minmax(A.rows.length, A.cols.length);
  const Index width = std::max(shorter, sides);
  return longer > kLargestBatchedQr ||
         (width > kLargestBatchOfOne && A.count <= std::max<Index>(1, shorter * width / kEntriesPerMember));
}

template <Scalar T>
std::vector<T> factor_alone(Group& group, MatrixView<T> A) {
  std::vector<T> tau(static_cast<std::size_t>(std::min(A.rows(), A.cols())));
  factor_qr<T>({&group.context()}, CyclicMatrix<T>::whole(A), tau);
  return tau;
}

/// Factors matrices with at least as many rows as columns, and solves with them or with their adjoints. A
/// zero on R's diagonal leaves no solution.
template <Scalar T>
void factor_and_solve(Group& group, const Pile<T>& A, bool adjoined, const Pile<T>& B) {
  if (!group.alone()) {
    QrBatch<T> batch{.task = adjoined ? QrTask::kLeastNorm : QrTask::kLeastSquares,
                     .A = A.batch(),
                     .B = B.batch(),
                     .info = group.packed<magma_int_t>(1).data()};
    if (B.cols() == 0)
      batch = {QrTask::kFactor,  batch.A, group.packed<T>(A.cols()).addresses(),
               narrow(A.cols()), {},      batch.info};
    return run_qr_batch(group.queue(), batch);
  }
  const std::vector<T> tau = factor_alone(group, A[0]);
  if (B.cols() > 0) LeastSquaresSolver<T>(group.context(), A[0], B[0]).solve(tau.data(), adjoined);
}

/// The members for which |R| |inverse(R)|, in the Frobenius norm, is not below `limit`; R is the upper
/// triangle of `factors`. That bounds the condition number from above. An estimate could be too small, and
/// would let a lack of rank through.
template <Scalar T>
std::vector<Index> doubtful_members(Group& group, const Pile<T>& factors, double limit) {
  const Index n = factors.cols();
  const Pile<T> R = factors.corner(n, n);
  const Pile<T> inverses = group.workspace<T>(n, n);
  std::vector<Index> doubtful;
  if (group.alone()) {
    const auto norm = [&] {
      const auto lengths = measure_columns<T>(group.context(), inverses[0], n, steps::Gauge::kLength);
      return std::ranges::fold_left(lengths, 0.0, [](double x, double y) { return std::hypot(x, y); });
    };
    copy_stack(group.queue(), {R.stack(), inverses, Band::of(Triangle::kUpper)});
    const double norm_of_R = norm();
    const Index zero =
        Inverter<T>(group.context(), inverses[0]).invert_triangle(Triangle::kUpper, Diagonal::kStored);
    if (zero != 0 || !(norm_of_R * norm() < limit)) doubtful.push_back(0);
    return doubtful;
  }

  copy_stack(group.queue(), StackCopy::identity(inverses));
  batched_operations<T>().substitute(group.queue(), {.triangle = Triangle::kUpper}, T{1},
                                     R.batch().read_only(), inverses.batch());
  const MatrixView<double> products = group.packed<double>(1).side_by_side()[0];
  survey_members(group.queue(), RankSurvey{R.side_by_side()[0], inverses.side_by_side()[0], R.count,
                                           products.data(), limit, group.findings()});
  if (!group.settle().has_worst()) return doubtful;
  std::vector<double> on_host(static_cast<std::size_t>(R.count));
  group.queue().copy<double>(products, {on_host.data(), 1, R.count, 1});
  for (Index k = 0; k < R.count; ++k) {
    if (!(on_host[static_cast<std::size_t>(k)] < limit)) doubtful.push_back(k);
  }
  return doubtful;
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

}  // namespace

template <Scalar T>
void OrthogonalStacks<T>::factor_qr(StackJob& job, Stack<T> A, Index inner, Factors results) {
  A = job.reachable(A);
  const Index m = A.rows.length;
  const Index n = A.cols.length;
  const Index steps = std::min(m, n);
  const Pile<T> Q = job.result(results.Q, m, inner, A.count);
  const Pile<T> R = job.result(results.R, inner, n, A.count);
  const Pile<T> reflectors = job.result(results.reflectors, m, n, A.count);
  const Pile<T> tau = job.result(results.tau, steps, 1, A.count);
  const Index width = std::max(n, Q.cols());
  if (steps == 0) return job.set_to_identity(Q);

  job.for_each_group(A.count, m * width * Index{sizeof(T)}, goes_one_by_one(A, 0), [&](Group& group) {
    const Pile<T> work = group.workspace<T>(m, width);
    const auto give = [&](const Pile<T>& result, Band kept) {
      copy_stack(group.queue(), {work.corner(result.rows(), result.cols()).stack(), group.own(result), kept});
    };
    const Pile<T> factors = group.load(group.own(A), work.corner(m, n));
    const Pile<T> scalars = results.tau == nullptr ? group.packed<T>(steps) : group.own(tau);
    std::vector<T> on_host;
    if (group.alone()) {
      on_host = factor_alone(group, factors[0]);
      group.queue().copy<T>({on_host.data(), steps, 1, steps}, scalars[0]);
    } else {
      run_qr_batch<T>(group.queue(), {QrTask::kFactor,
                                      factors.batch(),
                                      scalars.addresses(),
                                      narrow(steps),
                                      {},
                                      group.packed<magma_int_t>(1).data()});
    }
    give(R, Band::of(Triangle::kUpper));
    give(reflectors, {});
    if (results.Q == nullptr) return;

    const Pile<T> basis = work.corner(m, inner);
    if (group.alone()) {
      Orthogonal<T> orthogonal(group.context(), work.corner(m, steps)[0], inner);
      orthogonal.take_scalars(on_host.data());
      orthogonal.generate(basis[0]);
    } else {
      run_qr_batch<T>(group.queue(), {QrTask::kFormQ, basis.batch(), scalars.addresses(), narrow(steps)});
    }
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
  const RankRule<T> rule(cutoff, longer);
  const Pile<T> solutions = job.result(X, longer, B.cols.length, B.count);
  const Pile<int> found_ranks = job.result(ranks, 1, 1, B.count);

  const bool one_by_one = shorter > 0 && goes_one_by_one(A, B.cols.length * (B.count / A.count));
  job.for_each_group(A.count, 2 * m * n * Index{sizeof(T)}, one_by_one, [&](Group& group) {
    const Stack<T> own = group.own(A);
    const Pile<T> own_solutions = group.own(solutions);
    const Pile<T> sides = A.count == 1 ? own_solutions.side_by_side() : own_solutions;
    const auto load_sides = [&](Range systems) {
      const Pile<T> some = own_solutions.part(systems);
      if (m < n) copy_stack(group.queue(), StackCopy::zeros(some));
      group.load(group.own(B).part(systems), some.corner(m, some.cols()));
    };
    load_sides({0, own_solutions.count});
    std::vector<int> own_ranks(static_cast<std::size_t>(own_solutions.count), narrow(shorter));

    if (shorter > 0) {
      const Pile<T> factors = group.load(m < n ? adjoint(own) : own);
      factor_and_solve(group, factors, m < n, sides);
      std::optional<SecondOpinion<T>> second;
      const Index systems_each = own_solutions.count / own.count;
      for (const Index k : doubtful_members(group, factors, rule.trusted_below)) {
        if (!group.is_sound()) break;
        if (!second) second.emplace(group, m, n, sides.cols());
        load_sides({k * systems_each, (k + 1) * systems_each});
        const std::optional<int> rank = second->solve(own.member(k), sides[k], rule.cutoff);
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
