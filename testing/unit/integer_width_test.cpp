// Every kind of array of magma_int_t that clients_test.cpp does not pass, at whichever width the library has.

#include "client_support.hpp"

namespace gabbro::runtime_test {
namespace {

TEST(IntegerWidth, PivotsOfHostMatrices) {
  for (const I n : {3, 50, 600}) {  // Unblocked, by OpenBLAS, and on the device.
    SCOPED_TRACE(n);
    const Blocks<double> a = needing_pivots<double>(n), b(n, 1);
    Blocks<double> factors = a, x = b, y = b;
    std::vector<I> pivots = unwritten(n);
    I info = -1;
    ASSERT_EQ(magma_dgesv(n, 1, factors.values.data(), n, pivots.data(), x.values.data(), n, &info), 0);
    EXPECT_EQ(pivots, expected_pivots(n));
    EXPECT_TRUE(is_product(a, x, b));
    ASSERT_EQ(magma_dgetrs_m(1, MagmaNoTrans, n, 1, factors.values.data(), n, pivots.data(), y.values.data(),
                             n, &info),
              0);
    EXPECT_TRUE(is_product(a, y, b));
  }
}

TEST(IntegerWidth, PivotsOfADealtMatrix) {
  const I n = 40;
  const OnDevice dA(needing_pivots<double>(n).values);
  double* parts[] = {dA.data()};
  std::vector<I> pivots = unwritten(n);
  I info = -1;
  EXPECT_EQ(magma_dgetrf_mgpu(1, n, n, parts, n, pivots.data(), &info), 0);
  EXPECT_EQ(pivots, expected_pivots(n));
}

TEST(IntegerWidth, ThePermutationOfAMixedPrecisionSolve) {
  const I n = 40;
  const Blocks<double> a = needing_pivots<double>(n), b(n, 1);
  const OnDevice dA(a.values), dB(b.values), dX(b.values), dY(b.values), dwork(b.values);
  const OnDevice single(std::vector<float>(n * (n + 1))), factors(needing_pivots<float>(n).values);
  const OnDevice dipiv(unwritten(n));
  std::vector<I> pivots = unwritten(n), order = unwritten(n);
  I steps = -1, info = -1;
  ASSERT_EQ(magma_dsgesv_gpu(MagmaNoTrans, n, 1, dA.data(), n, pivots.data(), dipiv.data(), dB.data(), n,
                             dX.data(), n, dwork.data(), single.data(), &steps, &info),
            0);
  EXPECT_GT(steps, 0);
  EXPECT_EQ(pivots, expected_pivots(n));
  EXPECT_TRUE(is_product(a, b.with(dX.values()), b));
  magma_swp2pswp(MagmaNoTrans, n, pivots.data(), order.data());
  EXPECT_EQ(dipiv.values(), order);

  ASSERT_EQ(magma_sgetrf_gpu(n, n, factors.data(), n, pivots.data(), &info), 0);
  ASSERT_EQ(magma_dsgetrs_gpu(MagmaNoTrans, n, 1, factors.data(), n, dipiv.data(), dB.data(), n, dY.data(), n,
                              single.data(), &info),
            0);
  EXPECT_TRUE((is_product<double, float>(a, b.with(dY.values()), b)));
}

TEST(IntegerWidth, TheSizesOfAVaryingBatch) {
  const std::vector<I> orders{40, 2, 70};
  const I count = 3, room = 70;
  std::vector<double> matrices, sides;
  std::vector<I> expected = unwritten(count * room);
  for (I k = 0; k < count; ++k) {
    for (const double value : needing_pivots<double>(orders[k]).values) matrices.push_back(value);
    for (const double value : Blocks<double>(room, 1).values) sides.push_back(value);
    matrices.resize((k + 1) * room * room);
    std::ranges::copy(expected_pivots(orders[k]), &expected[k * room]);
  }
  const OnDevice dA(matrices), dX(sides);
  const OnDevice n(orders), ones(std::vector<I>(count, 1)), dipiv(unwritten(count * room)),
      dinfo(unwritten(count));
  const auto blocks = pointers_into(dA, room * room, count), xs = pointers_into(dX, room, count);
  const auto pivots = pointers_into(dipiv, room, count);
  ASSERT_EQ(magma_dgesv_vbatched(n.data(), ones.data(), blocks.data(), n.data(), pivots.data(), xs.data(),
                                 n.data(), dinfo.data(), count, nullptr),
            0);
  EXPECT_EQ(dinfo.values(), std::vector<I>(count));
  EXPECT_EQ(dipiv.values(), expected);
  const std::vector<double> x = dX.values();
  for (I k = 0; k < count; ++k) {
    const Blocks<double> b(orders[k], 1);
    EXPECT_TRUE(
        is_product(needing_pivots<double>(orders[k]), b.with({&x[k * room], &x[k * room] + orders[k]}), b));
  }
}

TEST(IntegerWidth, TheStatusesOfTheOtherBatchedSolvers) {
  const I n = 4, count = 3;
  const auto statuses_after = [&](const auto& call) {
    const OnDevice dA(definite<double>(n, count).values), dx(Blocks<double>(n, 1, count).values);
    const OnDevice dinfo(unwritten(count));
    EXPECT_EQ(call(dA.data(), dx.data(), dinfo.data()), 0);
    return dinfo.values();
  };
  const std::vector<I> successes(count);
  EXPECT_EQ(successes, statuses_after([&](double* dA, double* dtau, I* dinfo) {
              return magma_dgeqrf_batched_strided(n, n, dA, n, n * n, dtau, n, dinfo, count, nullptr);
            }));
  EXPECT_EQ(successes, statuses_after([&](double* dA, double* dB, I* dinfo) {
              return magma_dgels_batched_strided(MagmaNoTrans, n, n, 1, dA, n, n * n, dB, n, n, dinfo, count,
                                                 nullptr);
            }));
  EXPECT_EQ(successes, statuses_after([&](double* dA, double* dB, I* dinfo) {
              return magma_dgtsv_batched_strided(n, 1, dA, dA + n, dA + 2 * n, n * n, dB, n, n, dinfo, count,
                                                 nullptr);
            }));
  EXPECT_EQ(successes, statuses_after([&](double* dA, double* dW, I* dinfo) {
              return magma_dsyev_batched_strided(MagmaVec, MagmaLower, n, dA, n, n * n, dW, n, dinfo, count,
                                                 nullptr);
            }));
}

TEST(IntegerWidth, RowSwapsAndTheIndexOfTheLargestEntry) {
  const OnDevice dx(counting(4));
  const std::vector<I> pivots{3, 4};
  magmablas_dlaswp(1, dx.data(), 1, 1, 2, pivots.data(), 1, nullptr);
  EXPECT_EQ(dx.values(), (std::vector<double>{3, 4, 1, 2}));
  EXPECT_EQ(magma_idamax(4, dx.data(), 1, nullptr), 2);
}

TEST(IntegerWidth, LeastSquaresAndTheirWorkspace) {
  const I n = 20;
  const Blocks<double> a = definite<double>(n), b(n, 1);
  Blocks<double> factors = a, x = b;
  std::vector<double> work(1);
  I info = -1;
  for (const bool query : {true, false}) {
    ASSERT_EQ(magma_dgels(MagmaNoTrans, n, n, 1, factors.values.data(), n, x.values.data(), n, work.data(),
                          query ? -1 : static_cast<I>(work.size()), &info),
              0);
    work.resize(static_cast<std::size_t>(work[0]));
  }
  EXPECT_TRUE(is_product(a, x, b));
}

#ifdef MAGMA_ILP64
TEST(IntegerWidth, SizesBeyond32BitsAreRefusedAndNotCut) {
  const I huge = (I{1} << 32) + 1;
  const OnDevice dx(counting(2));
  const OnDevice sizes(std::vector{huge}), ones(std::vector<I>{1}), dinfo(unwritten(1));
  const auto blocks = pointers_into(dx, 0, 1);
  I info = 0;
  const std::string messages = stderr_of([&] {
    EXPECT_EQ(magma_dpotrf_gpu(MagmaLower, huge, dx.data(), huge, &info), -2);
    EXPECT_EQ(magma_dpotrf_gpu(MagmaLower, 1, dx.data(), huge, &info), -4);
    EXPECT_EQ(magma_dpotrf_batched(MagmaLower, huge, blocks.data(), huge, dinfo.data(), 1, nullptr), -2);
    EXPECT_LT(magma_dpotrf_batched(MagmaLower, 1, blocks.data(), 1, dinfo.data(), huge, nullptr), 0);
    EXPECT_EQ(
        magma_dpotrf_vbatched(MagmaLower, sizes.data(), blocks.data(), ones.data(), dinfo.data(), 1, nullptr),
        -2);
    magma_dscal(huge, 2, dx.data(), 1, nullptr);
  });
  EXPECT_TRUE(contains(messages, "n[0] = 4294967297"));
  EXPECT_EQ(dx.values(), counting(2));
  EXPECT_EQ(dinfo.values(), unwritten(1));
}
#endif

}  // namespace
}  // namespace gabbro::runtime_test
