// What the Python tests cannot reach in gabbro/stacks.h without a GPU: device memory, queues and refinement.
// Also the checks that the package makes first.

#include <array>
#include <cmath>

#include "core/tuning.hpp"
#include "gabbro/stacks.h"
#include "runtime_support.hpp"

namespace gabbro::runtime_test {
namespace {

struct Described {
  const void* data;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  gabbro_stack_t stack{data, static_cast<int>(shape.size()), shape.data(), strides.data()};
};

class Stacks : public ::testing::Test {
 protected:
  static constexpr int kOrder = 70;

  void TearDown() override { override_tuning(std::nullopt); }

  /// Not symmetric, and well conditioned only with pivoting.
  static std::vector<double> entries() {
    std::vector<double> values(std::size_t{kOrder} * kOrder);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = std::sin(static_cast<double>(k * k));
    for (int k = 0; k < kOrder; ++k) values[k * kOrder + (k + 1) % kOrder] += kOrder;
    return values;
  }

  /// For a right-hand side of ones.
  static void expect_solution(const std::vector<double>& a, const std::vector<std::int64_t>& strides,
                              const std::vector<double>& x) {
    for (int i = 0; i < kOrder; ++i) {
      double sum = 0;
      for (int j = 0; j < kOrder; ++j) sum += a[i * strides[0] + j * strides[1]] * x[j];
      EXPECT_NEAR(sum, 1, 1e-14) << "row " << i;
    }
  }

  gabbro_stack_call_t call_{GabbroDouble, MagmaTrue, nullptr, 0, 1};
  const double one_ = 1;
  const Described ones_{&one_, {kOrder, 1}, {0, 0}};
};

TEST_F(Stacks, RefinesADeviceMatrixInEitherOrder) {
  const std::vector<double> a = entries();
  OnDevice<double> dA(a);
  for (const auto& strides : {std::vector<std::int64_t>{1, kOrder}, {kOrder, 1}}) {
    const Described A{dA.data(), {kOrder, kOrder}, strides};
    std::array<std::vector<double>, 2> solutions;
    for (const bool refines : {false, true}) {
      Tuning tuned = Tuning::shrunk(16);
      if (!refines) tuned.refine_lu_from = kOrder + 1;
      override_tuning(tuned);
      OnDevice<double> dX(std::vector<double>(kOrder, NAN));
      ASSERT_EQ(gabbro_stack_solve(&call_, MagmaFull, &A.stack, &ones_.stack, dX.data()), 0);
      expect_solution(a, strides, solutions.at(refines) = dX.values());
    }
    EXPECT_NE(solutions[0], solutions[1]) << "the two ways round differently";
  }
  EXPECT_EQ(dA.values(), a);
}

TEST_F(Stacks, ReportsWhatRefinementCannotSolve) {
  override_tuning(Tuning::shrunk(16));
  std::vector<double> a = entries();
  std::vector<double> x(kOrder);
  const Described A{a.data(), {kOrder, kOrder}, {1, kOrder}};
  std::fill_n(a.begin() + 2 * kOrder, kOrder, 0);
  EXPECT_EQ(gabbro_stack_solve(&call_, MagmaFull, &A.stack, &ones_.stack, x.data()), 3);
  a = entries();
  const Described spoilt{a.data(), {kOrder, kOrder}, {1, kOrder}};
  a.back() = INFINITY;
  EXPECT_EQ(gabbro_stack_solve(&call_, MagmaFull, &spoilt.stack, &ones_.stack, x.data()), MAGMA_ERR_NAN);
}

TEST_F(Stacks, SolvesWithFactorsWhereTheyLieAfterTheQueuesWork) {
  const std::vector<double> a = entries();
  OnDevice<double> dA(a), dLate(std::vector<double>(a.size())), dLU(a);
  OnDevice<std::int32_t> dPivots(std::vector<std::int32_t>(kOrder, -1));
  magma_queue_create(0, &call_.queue);
  magma_dcopyvector_async(kOrder * kOrder, dA.data(), 1, dLate.data(), 1, call_.queue);

  const Described A{dLate.data(), {kOrder, kOrder}, {kOrder, 1}};
  const Described LU{dLU.data(), {kOrder, kOrder}, {1, kOrder}};
  const Described pivots{dPivots.data(), {kOrder, 1}, {1, 1}};
  std::vector<double> x(kOrder);
  EXPECT_EQ(gabbro_stack_lu_factor(&call_, &A.stack, dLU.data(), dPivots.data()), 0);
  EXPECT_EQ(gabbro_stack_lu_solve(&call_, MagmaNoTrans, &LU.stack, &pivots.stack, &ones_.stack, x.data()), 0);
  expect_solution(a, A.strides, x);
  magma_queue_destroy(call_.queue);
}

TEST_F(Stacks, NamesABadArgument) {
  double x = 0;
  const auto solve = [&](const Described& A, const Described& B, double* X) {
    return gabbro_stack_solve(&call_, MagmaFull, &A.stack, &B.stack, X);
  };
  const Described scalar{&one_, {1, 1}, {0, 0}};
  EXPECT_EQ(gabbro_stack_inverse(nullptr, &scalar.stack, &x), -1);
  EXPECT_EQ(gabbro_stack_cholesky_factor(&call_, MagmaFull, &scalar.stack, &x), -2);
  EXPECT_EQ(gabbro_stack_qr(&call_, &scalar.stack, 2, &x, &x, nullptr, nullptr), -3);
  EXPECT_EQ(solve({&one_, {1}, {0}}, scalar, &x), -3);
  EXPECT_EQ(solve({&one_, {-1, 1, 1}, {0, 0, 0}}, scalar, &x), -3);
  EXPECT_EQ(solve({nullptr, {1, 1}, {0, 0}}, scalar, &x), -3);
  EXPECT_EQ(solve(ones_, scalar, &x), -3);
  EXPECT_EQ(solve(scalar, ones_, &x), -4);
  EXPECT_EQ(solve({&one_, {2, 1, 1}, {0, 0, 0}}, {&one_, {3, 1, 1}, {0, 0, 0}}, &x), -4);
  EXPECT_STREQ(gabbro_last_error(), "argument 4, B, does not broadcast");
  EXPECT_EQ(solve(scalar, scalar, nullptr), -5);
  EXPECT_EQ(x, 0);
}

}  // namespace
}  // namespace gabbro::runtime_test
