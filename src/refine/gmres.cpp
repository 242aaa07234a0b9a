#include "refine/gmres.hpp"

#include "refine/least_squares.hpp"

namespace gabbro {

template <Scalar T>
Gmres<T>::Gmres(Context& context, const Residuals<T>& residuals, steps::Scales weights, Index rows,
                Index most_columns, Index most_steps)
    : queue_(context.critical()),
      residuals_(residuals),
      weights_(weights),
      most_steps_(most_steps),
      basis_(context.matrix<T>(Memory::kDevice, rows, most_columns * (most_steps + 1))),
      directions_(context.matrix<T>(Memory::kDevice, rows, most_columns * most_steps)),
      on_device_(context.matrix<std::complex<double>>(Memory::kDevice, most_steps + 2, most_columns)),
      on_host_(context.matrix<std::complex<double>>(Memory::kPinned, most_steps + 2, most_columns)) {}

template <Scalar T>
void Gmres<T>::solve(const Correction<T>& precondition, ConstView<T> B, MatrixView<T> X, steps::Write write,
                     std::span<const double> reductions, const std::function<bool(double)>& goes_on) {
  const Index width = B.cols();
  const auto vectors = [&](Index k) { return Range{k * width, (k + 1) * width}; };
  queue_.copy<T>(B, basis_.cols(vectors(0)));
  ops_.run(queue_, steps::Orthonormalize{basis_, width, 0, weights_, on_device_}, width);

  std::vector<HessenbergLeastSquares> problems;
  Index taken = 0;
  for (bool open = true; open;) {
    precondition(basis_.cols(vectors(taken)), directions_.cols(vectors(taken)), steps::Write::kReplace);
    residuals_.negated_product(directions_.cols(vectors(taken)), basis_.cols(vectors(taken + 1)));
    ++taken;
    const Range known{0, taken + 2};
    ops_.run(queue_, steps::Orthonormalize{basis_, width, taken, weights_, on_device_.rows({1, known.end})},
             width);
    queue_.copy<std::complex<double>>(on_device_(known, B.all_cols()), on_host_(known, B.all_cols()));
    queue_.sync();

    double excess = 0;
    for (Index col = 0; col < width; ++col) {
      if (taken == 1) problems.emplace_back(on_host_(0, col).real());
      HessenbergLeastSquares& problem = problems[col];
      if (problem.reduction() > reductions[col])
        problem.add_column({&on_host_(1, col), static_cast<std::size_t>(taken + 1)});
      excess = steps::larger(excess, problem.reduction() / reductions[col]);
    }
    open = goes_on(excess) && excess > 1 && taken < most_steps_;
  }

  const Coefficients shares = on_host_({0, taken}, B.all_cols());
  for (Index col = 0; col < width; ++col) {
    const std::vector<std::complex<double>> y = problems[col].solution();
    for (Index k = 0; k < taken; ++k) shares(k, col) = k < std::ssize(y) ? -y[k] : 0;  // H is that of -A.
  }
  queue_.copy<std::complex<double>>(shares, on_device_(shares.all_rows(), shares.all_cols()));
  ops_.run(queue_, steps::Combine{directions_, width, on_device_.rows(shares.all_rows()), X, write}, width);
}

#define GABBRO_INSTANTIATE(T) template class Gmres<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
