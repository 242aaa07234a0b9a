#include "testing/harness/checks.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <vector>

#include "testing/harness/runners.hpp"
#include "testing/matrices/generate.hpp"

namespace gabbro::testing {
namespace {

using Complex = std::complex<double>;

/// LAPACK solves a problem on the host; the checks see a copy of it on the device. The small order takes the
/// exact path and the large one the random probe.
class Checks : public ::testing::TestWithParam<Index> {
 protected:
  /// The error once `spoil` has changed LAPACK's result.
  double error(Problem problem, const std::string& matrix, const std::function<void()>& spoil) {
    a_ = generate_matrix<Complex>({matrix, 0, 1, problem.method == Method::cholesky}, GetParam(), GetParam());
    b_ = generate_matrix<Complex>({"rand"}, GetParam(), GetParam());
    problem.pivots = pivots_.data();
    problem.a = view_of(a_);
    problem.b = view_of(b_);
    Problem copy = problem;
    copy.a = a_room_.matrix(Precision::z, GetParam(), GetParam(), 32);
    copy.b = b_room_.matrix(Precision::z, GetParam(), GetParam(), 32);
    device_.copy(problem.a, copy.a);
    device_.copy(problem.b, copy.b);
    const Check check = problem.solves() ? check_solution(device_, copy.a, problem.trans, copy.b)
                                         : check_factors(device_, copy);

    lapack_runner(problem).run();
    spoil();
    problem.solves() ? device_.copy(problem.b, copy.b) : device_.copy(problem.a, copy.a);
    return check();
  }

  bool passes(const Problem& problem, const std::string& matrix, const std::function<void()>& spoil = [] {}) {
    return within_tolerance(error(problem, matrix, spoil), Precision::z);
  }

  static Problem make(Method method, Steps steps, char uplo = 'L', char trans = 'N') {
    return {method, steps, uplo, trans, {}, {}};
  }

  Matrix<Complex>& a() { return a_; }
  Matrix<Complex>& b() { return b_; }
  std::vector<int>& pivots() { return pivots_; }

 private:
  Device device_;
  Buffer a_room_{Memory::device};
  Buffer b_room_{Memory::device};
  Matrix<Complex> a_;
  Matrix<Complex> b_;
  std::vector<int> pivots_ = std::vector<int>(GetParam());
};

TEST_P(Checks, NoticeWrongLuFactorsAtAnyScale) {
  const Problem lu = make(Method::lu, Steps::factor);
  for (const char* matrix : {"rand", "rand_large", "rand_small"}) {
    EXPECT_TRUE(passes(lu, matrix)) << matrix;
    EXPECT_FALSE(passes(lu, matrix, [&] { a()(7, 3) += 1e-6; })) << matrix;
    EXPECT_FALSE(passes(lu, matrix, [&] { a()(3, 7) *= 1 + 1e-6; })) << matrix;
  }
  EXPECT_FALSE(passes(lu, "rand", [&] { a()(7, 3) = std::numeric_limits<double>::quiet_NaN(); }));
  EXPECT_FALSE(passes(lu, "rand", [&] { pivots()[2] = pivots()[2] == 3 ? 4 : 3; }));
  EXPECT_FALSE(passes(lu, "rand", [&] { pivots()[2] = 0; }));
}

TEST_P(Checks, ReadOnlyCholeskysOwnTriangle) {
  for (const char uplo : {'L', 'U'}) {
    const Problem cholesky = make(Method::cholesky, Steps::factor, uplo);
    EXPECT_EQ(passes(cholesky, "rand_dominant", [&] { a()(7, 3) += 1e-6; }), uplo == 'U');
    EXPECT_EQ(passes(cholesky, "rand_dominant", [&] { a()(3, 7) += 1e-6; }), uplo == 'L');
  }
}

TEST_P(Checks, NoticeOneWrongEntryOfASolution) {
  for (const char trans : {'N', 'T', 'C'}) {
    const Problem solve = make(Method::lu, Steps::both, 'L', trans);
    EXPECT_TRUE(passes(solve, "rand")) << trans;
    EXPECT_FALSE(passes(solve, "rand", [&] { b()(5, 9) += 1e-4; })) << trans;
    EXPECT_FALSE(passes(solve, "rand", [&] { b()(5, 9) = std::numeric_limits<double>::infinity(); }))
        << trans;
  }
}

TEST_P(Checks, FollowTheFormulas) {
  const auto n = static_cast<double>(GetParam());
  const double error_of_lu = error(make(Method::lu, Steps::factor), "identity", [&] { a()(3, 7) = 0.5; });
  EXPECT_NEAR(error_of_lu, 0.5 / (n * std::sqrt(n)), 1e-15);
  const auto double_the_solution = [&] {
    for (Complex& entry : b()) entry *= 2;
  };
  EXPECT_NEAR(error(make(Method::lu, Steps::both), "identity", double_the_solution), 0.5 / n, 1e-15);
}

INSTANTIATE_TEST_SUITE_P(Orders, Checks, ::testing::Values(20, 260));

}  // namespace
}  // namespace gabbro::testing
