#include "testing/spectra/errors.hpp"

#include <cblas.h>

#include <cmath>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace gabbro::testing::spectra {
namespace {

using Value = std::complex<double>;
constexpr Value kOne = 1;
constexpr Value kZero = 0;

Dense product(CBLAS_TRANSPOSE of_a, const Dense& a, CBLAS_TRANSPOSE of_b, const Dense& b) {
  Dense c(of_a == CblasNoTrans ? a.rows() : a.cols(), of_b == CblasNoTrans ? b.cols() : b.rows());
  cblas_zgemm(CblasColMajor, of_a, of_b, c.rows(), c.cols(), of_a == CblasNoTrans ? a.cols() : a.rows(),
              &kOne, a.data(), a.ld(), b.data(), b.ld(), &kZero, c.data(), c.ld());
  return c;
}

double norm(const Dense& a) {
  return LAPACKE_zlange_work(LAPACK_COL_MAJOR, '1', a.rows(), a.cols(), a.data(), a.ld(), nullptr);
}

/// 0 if both are.
double ratio(double error, double scale) {
  return error == 0 ? 0 : std::isnan(error) ? INFINITY : error / scale;
}

double distance_from_identity(Dense gram, Index length) {
  for (Index k = 0; k < gram.rows(); ++k) gram(k, k) -= 1;
  return ratio(norm(gram), length);
}

/// |A - U * S * VT| / (n |A|), where S has `values` to this power.
double residual(const Dense& a, const Dense& u, const std::vector<double>& values, int power,
                CBLAS_TRANSPOSE of_right, const Dense& right) {
  Dense scaled(u.rows(), of_right == CblasNoTrans ? right.rows() : right.cols());
  for (Index col = 0; col < std::ssize(values); ++col) {
    for (Index row = 0; row < u.rows(); ++row) scaled(row, col) = u(row, col) * std::pow(values[col], power);
  }
  Dense difference = product(CblasNoTrans, scaled, of_right, right);
  std::transform(a.begin(), a.end(), difference.begin(), difference.begin(), std::minus());
  return ratio(norm(difference), std::max(a.rows(), a.cols()) * norm(a));
}

double residual(const Job& job, const Dense& a, const Decomposition& found) {
  const auto& [values, u, vt] = found;
  if (u.size() > 0 && vt.size() > 0) return residual(a, u, values, 1, CblasNoTrans, vt);
  // Singular vectors of one side are eigenvectors of A's product with its adjoint.
  if (u.size() > 0 && job.is_svd())
    return residual(product(CblasNoTrans, a, CblasConjTrans, a), u, values, 2, CblasConjTrans, u);
  if (u.size() > 0) return residual(a, u, values, 1, CblasConjTrans, u);
  if (vt.size() == 0) return 0;
  Dense v(vt.cols(), vt.rows());
  cblas_zomatcopy(CblasColMajor, CblasConjTrans, vt.rows(), vt.cols(), reinterpret_cast<const double*>(&kOne),
                  reinterpret_cast<const double*>(vt.data()), vt.ld(), reinterpret_cast<double*>(v.data()),
                  v.ld());
  return residual(product(CblasConjTrans, a, CblasNoTrans, a), v, values, 2, CblasNoTrans, vt);
}

double distance_from_lapack(const Job& job, const Dense& a, const std::vector<double>& values) {
  if (job.is_svd() ? !std::is_sorted(values.rbegin(), values.rend()) || values.back() < 0
                   : !std::is_sorted(values.begin(), values.end()))
    return INFINITY;
  // OpenBLAS's zgemv reads a row one entry past its end.
  Dense padded(a.rows(), a.cols() + 1);
  std::copy(a.begin(), a.end(), padded.begin());
  std::vector<double> expected(values.size());
  std::vector<double> work(values.size());
  const int info =
      job.is_svd()
          ? LAPACKE_zgesvd(LAPACK_COL_MAJOR, 'N', 'N', a.rows(), a.cols(), padded.data(), a.ld(),
                           expected.data(), nullptr, 1, nullptr, 1, work.data())
          : LAPACKE_zheev(LAPACK_COL_MAJOR, 'N', 'L', a.rows(), padded.data(), a.ld(), expected.data());
  const double scale =
      std::max(std::abs(expected.front()), std::abs(expected.back())) * std::max(a.rows(), a.cols());
  double distance = info == 0 ? 0 : INFINITY;
  for (std::size_t k = 0; k < values.size(); ++k)
    distance = std::max(distance, ratio(std::abs(values[k] - expected[k]), scale));
  return distance;
}

Dense cholesky(Dense b) {
  LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'L', b.rows(), b.data(), b.ld());
  return b;
}

}  // namespace

Dense standard_form(int type, Dense a, Dense b) {
  b = cholesky(b);
  LAPACKE_zhegst_work(LAPACK_COL_MAJOR, type, 'L', a.rows(), a.data(), a.ld(), b.data(), b.ld());
  for (Index col = 0; col < a.cols(); ++col) {
    for (Index row = 0; row < col; ++row) a(row, col) = std::conj(a(col, row));
  }
  return a;
}

double error_of(const Job& job, Dense a, const Dense& b, Decomposition found) {
  if (a.size() == 0) return 0;
  Dense& u = found.left;
  if (job.routine == Routine::hegv) {
    a = standard_form(job.type, a, b);
    (job.type == 3 ? cblas_ztrsm : cblas_ztrmm)(
        CblasColMajor, CblasLeft, CblasLower, job.type == 3 ? CblasNoTrans : CblasConjTrans, CblasNonUnit,
        u.rows(), u.cols(), &kOne, cholesky(b).data(), b.ld(), u.data(), u.ld());
  }
  // Near 1, the products neither overflow nor underflow.
  int exponent = 0;
  std::frexp(LAPACKE_zlange_work(LAPACK_COL_MAJOR, 'M', a.rows(), a.cols(), a.data(), a.ld(), nullptr),
             &exponent);
  for (Value& entry : a) entry = {std::ldexp(entry.real(), -exponent), std::ldexp(entry.imag(), -exponent)};
  for (double& value : found.values) value = std::ldexp(value, -exponent);

  return std::max(
      {residual(job, a, found), distance_from_lapack(job, a, found.values),
       distance_from_identity(product(CblasConjTrans, u, CblasNoTrans, u), a.rows()),
       distance_from_identity(product(CblasNoTrans, found.right, CblasConjTrans, found.right), a.cols())});
}

}  // namespace gabbro::testing::spectra
