#include "magmablas/refinement_operations.hpp"

#include "runtime/host_queue.hpp"

namespace gabbro {
namespace {

struct OneThread {
  /// It adds a whole column in turn, which in double would leave long reflectors visibly short of unitary.
  using Sum = long double;

  static void each(Index begin, Index end, auto read, auto use) {
    for (Index i = begin; i < end; ++i) use(i, read(i));
  }
  static double sum(Sum x) { return static_cast<double>(x); }
  static double largest(double x) { return x; }
  static bool leads() { return true; }
};

void run_on_host(const steps::Step& step, Index columns) {
  for (Index col = 0; col < columns; ++col)
    std::visit([&](const auto& body) { body(OneThread{}, col); }, step);
}

template <Scalar T>
T entry_of(SystemMatrix<T> A, Index row, Index col) {
  if (A.hermitian && row == col) return std::real(A.entries(row, col));
  const ConstView<T> side = A.hermitian && row < col ? adjoint(A.entries) : A.entries;
  return side.is_conjugated() ? conjugate(side(row, col)) : side(row, col);
}

/// Sums in pieces, as the device does: the rounding of one long sum can exceed the stopping rule's tolerance.
template <Scalar T>
void residual_of_column(SystemMatrix<T> A, ConstView<T> x, ConstView<T> b, MatrixView<T> r,
                        MatrixView<Real<T>> bounds) {
  const Index n = x.rows();
  const auto piece = static_cast<Index>(std::ceil(std::sqrt(n)));
  for (Index i = 0; i < r.rows(); ++i) {
    r(i, 0) = b.empty() ? T{} : b(i, 0);
    bounds(i, 0) = 0;
  }
  for (Index first = 0; first < n; first += piece) {
    for (Index i = 0; i < r.rows(); ++i) {
      T sum{};
      for (Index j = first; j < std::min(n, first + piece); ++j) {
        const T term = entry_of(A, i, j) * x(j, 0);
        sum += term;
        bounds(i, 0) += std::abs(term);
      }
      r(i, 0) -= sum;
    }
  }
}

template <Scalar T>
class HostRefinementOperations final : public RefinementOperations<T> {
 public:
  void residual(Queue& queue, SystemMatrix<T> A, ConstView<T> X, ConstView<T> B, MatrixView<T> R,
                MatrixView<Real<T>> bounds) const override {
    host_queue(queue, {A.entries.data(), X.data(), B.data(), R.data()}).enqueue([=] {
      for (Range col{0, 1}; col.begin < X.cols(); col = {col.end, col.end + 1})
        residual_of_column<T>(A, X.cols(col), B.cols(col), R.cols(col), bounds.cols(col));
    });
  }

  void run(Queue& queue, const steps::Step& step, Index columns) const override {
    host_queue(queue).enqueue([=] { run_on_host(step, columns); });
  }
};

}  // namespace

template <Scalar T>
const RefinementOperations<T>& host_refinement_operations() {
  static const auto* const instance = new HostRefinementOperations<T>;
  return *instance;
}

#define GABBRO_INSTANTIATE(T) template const RefinementOperations<T>& host_refinement_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
