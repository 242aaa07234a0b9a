#include "testing/testers/input.hpp"

#include <array>

#include "testing/matrices/matrix_market.hpp"

namespace gabbro::testing {
namespace {

template <class T>
Input make_typed_input(const Tester& tester, const TesterOptions& options, const std::string& matrix,
                       Size size, Seed* seed) {
  const auto storage = std::make_shared<std::array<Matrix<T>, 2>>();
  auto& [a, b] = *storage;
  const MatrixSpec spec{matrix, options.cond, options.cond_d, tester.is_cholesky()};
  a = is_file(matrix) ? read_matrix_market<T>(matrix)
                      : generate_matrix<T>(spec, tester.takes_any_shape() ? size.m : size.n, size.n, *seed);
  const bool solves = tester.steps == Steps::both || options.checking == Checking::by_solving;
  b = generate_matrix<T>({"rand"}, tester.is_orthogonal() ? std::max(a.rows(), a.cols()) : a.rows(),
                         solves ? options.nrhs : 0, *seed);
  return {matrix, view_of(a), view_of(b), tester.is_cholesky() && (!is_file(matrix) || is_hermitian(a)),
          storage};
}

}  // namespace

Input make_input(const Tester& tester, const TesterOptions& options, const std::string& matrix, Size size,
                 Seed& seed) {
  try {
    return call_for(tester.precision, make_typed_input<float>, make_typed_input<double>,
                    make_typed_input<std::complex<float>>, make_typed_input<std::complex<double>>, tester,
                    options, matrix, size, &seed);
  } catch (const std::bad_alloc&) {
    throw std::runtime_error("not enough host memory for the matrices of size " + std::to_string(size.m) +
                             " x " + std::to_string(size.n));
  }
}

}  // namespace gabbro::testing
