/// solve A.mtx [B.mtx] [-o X.mtx]: solves A X = B from Matrix Market files, in double precision.
#include <gabbro/gabbro.h>
#include <lapacke.h>

#include <cmath>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "testing/harness/progress_bar.hpp"
#include "testing/matrices/matrix_market.hpp"

namespace {

using gabbro::testing::AnyPointer;
using gabbro::testing::Index;
using gabbro::testing::Matrix;
using gabbro::testing::MatrixMarketReader;

constexpr const char* kUsage =
    "Usage: solve A.mtx [B.mtx] [-o X.mtx]\n"
    "Solves A X = B, by Cholesky if A is Hermitian positive definite and otherwise by LU.\n"
    "A rectangular A gets its least-squares solution, or the one of least norm.\n"
    "Without B.mtx, B is A times a vector of ones.\n";

constexpr double kEpsilon = 0x1p-53;
constexpr double kTolerance = 30 * kEpsilon;

struct Paths {
  std::vector<std::string> inputs;
  std::string output;
};

/// None if the command line does not fit the usage.
std::optional<Paths> parse_paths(const std::vector<std::string>& words) {
  Paths paths;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "-o" && word + 1 != words.end() && !word[1].empty() && paths.output.empty()) {
      paths.output = *++word;
    } else if (word->starts_with('-')) {
      return std::nullopt;
    } else {
      paths.inputs.push_back(*word);
    }
  }
  if (paths.inputs.empty() || paths.inputs.size() > 2) return std::nullopt;
  return paths;
}

/// Returns LAPACK's info, and throws for an error of the library.
magma_int_t checked(magma_int_t info) {
  if (info < 0) throw std::runtime_error(std::string(magma_strerror(info)) + ": " + gabbro_last_error());
  return info;
}

/// Calls the real or the complex routine, whichever suits T.
template <class T>
magma_int_t call(auto real_routine, auto complex_routine, auto... arguments) {
  return checked(std::is_same_v<T, double> ? real_routine(arguments...) : complex_routine(arguments...));
}

/// Stores the solution in `x`, and returns the factorisation's name.
template <class T>
const char* solve_system(Matrix<T>& a, Matrix<T>& b, Matrix<T>& x, gabbro_solve_report_t& report,
                         double& rcond) {
  const auto n = static_cast<magma_int_t>(a.rows());
  gabbro::testing::ProgressBar progress_bar;
  const auto solve = [&](magma_uplo_t uplo) {
    return call<T>(gabbro_dsolve_rcond, gabbro_zsolve_rcond, uplo, n, static_cast<magma_int_t>(b.cols()),
                   AnyPointer{a.data()}, n, AnyPointer{b.data()}, n, AnyPointer{x.data()}, n, &report,
                   &rcond);
  };
  // Trying Cholesky is the cheapest test of definiteness.
  if (is_hermitian(a) && solve(MagmaLower) == 0) return "Cholesky";
  if (const magma_int_t info = solve(MagmaFull); info > 0)
    throw std::runtime_error("the matrix is singular: pivot " + std::to_string(info) + " is exactly zero");
  return "LU";
}

/// By QR or LQ, whose triangular factor has A's condition number.
template <class T>
const char* solve_least_squares(Matrix<T> a, const Matrix<T>& b, Matrix<T>& x, double& rcond) {
  const auto m = static_cast<magma_int_t>(a.rows());
  const auto n = static_cast<magma_int_t>(a.cols());
  const auto nrhs = static_cast<magma_int_t>(b.cols());
  Matrix<T> sides(std::max(m, n), nrhs);
  for (Index col = 0; col < nrhs; ++col) std::copy_n(&b(0, col), m, &sides(0, col));
  T work{};
  magma_int_t info = 0;
  gabbro::testing::ProgressBar progress_bar;
  if (call<T>(magma_dgels, magma_zgels, MagmaNoTrans, m, n, nrhs, AnyPointer{a.data()}, m,
              AnyPointer{sides.data()}, std::max(m, n), AnyPointer{&work}, 1, &info) > 0)
    throw std::runtime_error("the matrix lacks full rank: entry " + std::to_string(info) +
                             " of its factor's diagonal is exactly zero");
  for (Index col = 0; col < nrhs; ++col) std::copy_n(&sides(0, col), n, &x(0, col));

  // Columns, or for LQ rows, of one size tell a lack of rank from bad scaling.
  const magma_int_t k = std::min(m, n);
  Matrix<T> r(k, k);
  for (Index col = 0; col < k; ++col) {
    for (Index row = 0; row <= col; ++row) r(row, col) = m >= n ? a(row, col) : a(col, row);
    const double size = std::abs(
        *std::max_element(&r(0, col), &r(col, col) + 1, [](T p, T q) { return std::abs(p) < std::abs(q); }));
    for (Index row = 0; row <= col; ++row) r(row, col) /= size;
  }
  call<T>(LAPACKE_dtrcon, LAPACKE_ztrcon, LAPACK_COL_MAJOR, '1', 'U', 'N', k, AnyPointer{r.data()}, k,
          &rcond);
  return m >= n ? "least squares by QR" : "least norm by LQ";
}

/// Y + scale * A X.
template <class T>
Matrix<T> add_product(Matrix<T> y, double scale, const Matrix<T>& a, const Matrix<T>& x) {
  for (Index rhs = 0; rhs < x.cols(); ++rhs) {
    for (Index col = 0; col < a.cols(); ++col) {
      const T factor = scale * x(col, rhs);
      for (Index row = 0; row < a.rows(); ++row) y(row, rhs) += a(row, col) * factor;
    }
  }
  return y;
}

/// The largest row sum; NaN if there is one.
template <class T>
double infinity_norm(const Matrix<T>& a) {
  std::vector<double> sums(a.rows());
  for (Index col = 0; col < a.cols(); ++col) {
    for (Index row = 0; row < a.rows(); ++row) sums[row] += std::abs(a(row, col));
  }
  double largest = 0;
  for (const double sum : sums) {
    if (sum > largest || std::isnan(sum)) largest = sum;
  }
  return largest;
}

template <class T>
Matrix<T> times_ones(const Matrix<T>& a) {
  Matrix<T> ones(a.cols(), 1);
  std::fill(ones.begin(), ones.end(), T{1});
  return add_product(Matrix<T>(a.rows(), 1), 1, a, ones);
}

template <class T>
void solve_and_report(MatrixMarketReader& a_file, std::optional<MatrixMarketReader>& b_file,
                      const std::string& output) {
  Matrix<T> a = a_file.read<T>();
  Matrix<T> b = b_file ? b_file->read<T>() : times_ones(a);
  Matrix<T> x(a.cols(), b.cols());
  gabbro_solve_report_t report{};
  double rcond = 0;

  checked(magma_init());
  const double start = magma_wtime();
  const char* const method =
      a.rows() == a.cols() ? solve_system(a, b, x, report, rcond) : solve_least_squares(a, b, x, rcond);
  const double seconds = magma_wtime() - start;

  const double residual = infinity_norm(add_product(b, -1, a, x));
  const double error =
      residual == 0 ? 0 : residual / infinity_norm(x) / infinity_norm(a) / static_cast<double>(a.rows());
  std::printf("matrix          %ld x %ld, %s\n", a.rows(), a.cols(),
              a_file.has_complex_values() ? "complex" : "real");
  std::printf("right-hand side %ld x %ld%s\n", b.rows(), b.cols(), b_file ? "" : ", A times ones");
  std::printf("method          %s in %s, on the %s back end\n", method, gabbro_method_name(report.method),
              gabbro_backend_name());
  std::printf("time            %.3f ms, with the estimate, transfers and first-call set-up\n", 1e3 * seconds);
  // More equations than unknowns need not all hold.
  const bool tall = a.rows() > a.cols();
  if (tall) {
    std::printf("residual        %.2e  |B-AX|/|B|\n", residual == 0 ? 0 : residual / infinity_norm(b));
  } else {
    std::printf("backward error  %.2e  |B-AX|/(n*|A|*|X|)\n", error);
  }
  // Rounding often leaves a singular matrix with a tiny pivot in place of zero, and only the condition after
  // balancing tells it from a matrix that is just badly scaled.
  const double condition = 1 / rcond;
  std::printf("condition       %.1e, estimated after balancing\n", condition);
  std::fflush(stdout);
  magma_finalize();

  if (condition * kEpsilon >= 1) throw std::runtime_error("the matrix is singular to working precision");
  if (!std::isfinite(tall ? residual : error)) throw std::runtime_error("the solve overflowed; scale A or B");
  if (!tall && error >= kTolerance)
    throw std::runtime_error("the backward error is too large to trust the solution");
  if (!output.empty()) write_matrix_market(output, x);
}

void solve_files(const Paths& paths) {
  const auto describe = [](const std::string& path, const MatrixMarketReader& file) {
    return path + " is " + std::to_string(file.rows()) + " x " + std::to_string(file.cols());
  };
  MatrixMarketReader a_file(paths.inputs[0]);
  const std::string a_shape = describe(paths.inputs[0], a_file);
  if (a_file.rows() == 0 || a_file.cols() == 0)
    throw std::runtime_error(a_shape + ": there is nothing to solve");

  std::optional<MatrixMarketReader> b_file;
  if (paths.inputs.size() == 2) {
    b_file.emplace(paths.inputs[1]);
    if (b_file->rows() != a_file.rows() || b_file->cols() == 0) {
      throw std::runtime_error(a_shape + " and " + describe(paths.inputs[1], *b_file) +
                               ", but B must have as many rows as A and at least one column");
    }
  }
  if (a_file.has_complex_values() || (b_file && b_file->has_complex_values())) {
    solve_and_report<std::complex<double>>(a_file, b_file, paths.output);
  } else {
    solve_and_report<double>(a_file, b_file, paths.output);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const bool help = words.size() == 1 && (words[0] == "-h" || words[0] == "--help");
    const std::optional<Paths> paths = parse_paths(words);
    if (!paths) {
      std::fputs(kUsage, help ? stdout : stderr);
      return help ? 0 : 2;
    }
    solve_files(*paths);
    return 0;
  } catch (const std::bad_alloc&) {
    std::fputs("solve: not enough memory for the dense matrix and its factors\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "solve: %s\n", error.what());
  }
  return 1;
}
