#include <gtest/gtest.h>
#include <lapacke.h>

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "testing/matrices/generate.hpp"

namespace gabbro::testing {
namespace {

using Complex = std::complex<double>;

template <class T>
void expect_larnv_sequence(const char* name, int distribution, Index rows, Index cols) {
  std::array<lapack_int, 4> lapack_seed{0, 0, 0, 1};
  Seed seed;
  for (int draw = 0; draw < 2; ++draw) {
    Matrix<T> expected(rows, cols);
    call_for(kPrecisionOf<T>, GABBRO_SDCZ(LAPACKE_, larnv), distribution, lapack_seed.data(), expected.size(),
             AnyPointer{expected.data()});
    EXPECT_TRUE(generate_matrix<T>({name}, rows, cols, seed) == expected) << name << ", draw " << draw;
  }
}

std::vector<double> singular_values(Matrix<Complex> a) {
  std::vector<double> values(std::min(a.rows(), a.cols()));
  EXPECT_EQ(LAPACKE_zgesdd(LAPACK_COL_MAJOR, 'N', a.rows(), a.cols(), AnyPointer{a.data()}, a.ld(),
                           values.data(), nullptr, 1, nullptr, 1),
            0);
  return values;
}

std::vector<double> eigenvalues(Matrix<double> a) {
  std::vector<double> values(a.rows());
  EXPECT_EQ(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', a.rows(), a.data(), a.ld(), values.data()), 0);
  return values;
}

std::vector<double> diagonal(const MatrixSpec& spec, Index order) {
  const Matrix<double> a = generate_matrix<double>(spec, order, order);
  std::vector<double> values(order);
  for (Index i = 0; i < order; ++i) values[i] = a(i, i);
  return values;
}

void expect_near(const std::vector<double>& actual, const std::vector<double>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], 1e-14) << "value " << i;
}

TEST(Generator, RandomMatricesAreOneLarnvSequence) {
  expect_larnv_sequence<float>("rand", 1, 37, 5);
  expect_larnv_sequence<double>("randn", 3, 131, 7);
  expect_larnv_sequence<std::complex<float>>("randn", 3, 70, 3);
  expect_larnv_sequence<Complex>("rands", 2, 65, 9);
  expect_larnv_sequence<double>("rands", 2, 801, 700);  // Large enough for several threads.
}

TEST(Generator, Patterns) {
  const auto entries = [](const MatrixSpec& spec) {
    const Matrix<double> a = generate_matrix<double>(spec, 2, 3);
    return std::vector<double>(a.begin(), a.end());
  };
  expect_near(entries({"zero"}), {0, 0, 0, 0, 0, 0});
  expect_near(entries({"ones"}), {1, 1, 1, 1, 1, 1});
  expect_near(entries({"identity"}), {1, 0, 0, 1, 0, 0});
  expect_near(entries({"jordan"}), {1, 0, 1, 1, 0, 1});
  expect_near(entries({"kronecker", 4}), {1.5, 1, 1, 1.5, 1, 1});
  expect_near(entries({"ones", 0, 4}), {1, 1, 0.5, 0.5, 0.25, 0.25});
  expect_near(entries({"ones_dominant"}), {3, 1, 1, 3, 1, 1});
}

TEST(Generator, Spectra) {
  expect_near(diagonal({"diag_arith", 4}, 3), {1, 0.625, 0.25});
  expect_near(diagonal({"diag_geo", 4}, 3), {1, 0.5, 0.25});
  expect_near(diagonal({"diag_cluster0", 4}, 3), {1, 0.25, 0.25});
  expect_near(diagonal({"diag_cluster1", 4}, 3), {1, 1, 0.25});
  expect_near(diagonal({"diag_rcluster1", 4}, 3), {0.25, 1, 1});
  expect_near(diagonal({"diag_geo", 4}, 1), {1});
  EXPECT_DOUBLE_EQ(diagonal({"diag_geo"}, 2)[1], std::sqrt(0x1p-53));
  for (const double value : diagonal({"diag_logrand", 100}, 50))
    EXPECT_TRUE(value > 0.01 && value < 1) << value;
}

TEST(Generator, RotationsKeepTheSpectrum) {
  expect_near(singular_values(generate_matrix<Complex>({"svd_geo", 4}, 7, 3)), {1, 0.5, 0.25});
  expect_near(singular_values(generate_matrix<Complex>({"svd_geo", 4}, 3, 7)), {1, 0.5, 0.25});
  expect_near(eigenvalues(generate_matrix<double>({"spd_geo", 4}, 3, 3)), {0.25, 0.5, 1});

  const Matrix<Complex> hermitian = generate_matrix<Complex>({"heev_geo", 4}, 3, 3);
  EXPECT_TRUE(is_hermitian(hermitian));
  EXPECT_NE(hermitian(2, 0), 0.0);
  expect_near(singular_values(hermitian), {1, 0.5, 0.25});

  const std::vector<double> indefinite = eigenvalues(generate_matrix<double>({"syev"}, 20, 20));
  EXPECT_LT(indefinite.front(), 0);
  EXPECT_GT(indefinite.back(), 0);
}

TEST(Generator, MirroredDominantMatrixIsPositiveDefinite) {
  const Matrix<double> a = generate_matrix<double>({"rands_dominant", 0, 1, true}, 30, 30);
  EXPECT_TRUE(is_hermitian(a));
  EXPECT_GT(eigenvalues(a).front(), 0);
}

TEST(Generator, Scalings) {
  constexpr float kLeast = std::numeric_limits<float>::min();
  EXPECT_EQ(generate_matrix<float>({"ones_ufl"}, 1, 1)(0, 0), kLeast);
  EXPECT_EQ(generate_matrix<float>({"ones_ofl"}, 1, 1)(0, 0), 1 / kLeast);
  EXPECT_EQ(generate_matrix<float>({"ones_small"}, 1, 1)(0, 0), std::sqrt(kLeast));
  EXPECT_EQ(generate_matrix<float>({"ones_large"}, 1, 1)(0, 0), 1 / std::sqrt(kLeast));
}

TEST(Generator, EmptyMatrices) {
  for (const char* name : {"rand_dominant", "svd_geo", "jordan"}) {
    EXPECT_EQ(generate_matrix<double>({name}, 0, 3).cols(), 3);
    EXPECT_EQ(generate_matrix<double>({name}, 3, 0).rows(), 3);
  }
}

TEST(Generator, RefusesBadSpecs) {
  for (const char* name : {"", "random", "rand_geo", "svd_geo_arith", "rand_small_large", "zero ones", "_"}) {
    EXPECT_THROW(check_matrix_name(name), std::invalid_argument) << name;
  }
  EXPECT_THROW(generate_matrix<double>({"spd"}, 2, 3), std::invalid_argument);
  EXPECT_THROW(generate_matrix<double>({"svd_geo", 0.5}, 2, 2), std::invalid_argument);
}

}  // namespace
}  // namespace gabbro::testing
