// Transfers, block-cyclic transfers, pointer arrays and printing through the C interface.

#include "runtime_support.hpp"

namespace gabbro::runtime_test {
namespace {

using Values = std::vector<double>;
constexpr double kGuard = -7;

TEST(Transfers, AMatrixKeepsItsPaddingThroughEveryStep) {
  const auto check = [](auto set, auto copy, auto get) {
    const OwnedQueue queue = new_queue();
    const OnDevice dA(Values(8, kGuard)), dB(Values(4, kGuard));
    const Values A = counting(6);
    Values B(6, kGuard);
    set(2, 2, A.data(), 3, dA.data(), 4, queue.get());
    copy(2, 2, dA.data(), 4, dB.data(), 2, queue.get());
    get(2, 2, dB.data(), 2, B.data(), 3, queue.get());
    magma_queue_sync(queue.get());
    EXPECT_EQ(dA.values(), (Values{1, 2, kGuard, kGuard, 4, 5, kGuard, kGuard}));
    EXPECT_EQ(B, (Values{1, 2, kGuard, 4, 5, kGuard}));
  };
  check(magma_dsetmatrix, magma_dcopymatrix, magma_dgetmatrix);
  check(magma_dsetmatrix_async, magma_dcopymatrix_async, magma_dgetmatrix_async);
}

TEST(Transfers, AVectorKeepsItsGapsThroughEveryStep) {
  using Integers = std::vector<magma_int_t>;
  const auto check = [](auto set, auto copy, auto get) {
    const OnDevice dx(Integers(7, -1)), dy(Integers(3, -1));
    const Integers x = {1, 2, 3, 4, 5};
    Integers y(5, -1);
    set(3, x.data(), 2, dx.data(), 3, nullptr);
    copy(3, dx.data(), 3, dy.data(), 1, nullptr);
    get(3, dy.data(), 1, y.data(), 2, nullptr);
    magma_queue_sync(nullptr);
    EXPECT_EQ(dx.values(), (Integers{1, -1, -1, 3, -1, -1, 5}));
    EXPECT_EQ(y, (Integers{1, -1, 3, -1, 5}));
  };
  check(magma_isetvector, magma_icopyvector, magma_igetvector);
  check(magma_index_setvector_async, magma_index_copyvector_async, magma_index_getvector_async);
}

TEST(Transfers, APlainOneIntoPinnedMemoryReturnsFinished) {
  constexpr int kCount = 1 << 20;
  const OwnedQueue queue = new_queue();
  const OnDevice dx(counting(kCount));
  double* x = nullptr;
  ASSERT_EQ(magma_dmalloc_pinned(&x, kCount), MAGMA_SUCCESS);
  magma_dgetvector(kCount, dx.data(), 1, x, 1, queue.get());
  EXPECT_EQ(x[kCount - 1], kCount);
  magma_free_pinned(x);
}

TEST(Transfers, ZeroSizesDoNothing) {
  const std::string complaints = stderr_of([] {
    magma_zsetmatrix(0, 5, nullptr, 0, nullptr, 0, nullptr);
    magma_cgetmatrix(5, 0, nullptr, 5, nullptr, 5, nullptr);
    magma_scopyvector(0, nullptr, 1, nullptr, 1, nullptr);
  });
  EXPECT_EQ(complaints, "");
}

TEST(Transfers, ABadArgumentIsNamedAndNothingMoves) {
  const Values A = counting(4);
  const OnDevice dA(Values(4, kGuard));
  const auto matrix = [&](int m, int n, int lda, int ldda) {
    return stderr_of([&] { magma_dsetmatrix(m, n, A.data(), lda, dA.data(), ldda, nullptr); });
  };
  EXPECT_TRUE(contains(matrix(-1, 2, 2, 2), "magma_setmatrix: argument 1"));
  EXPECT_TRUE(contains(matrix(2, -1, 2, 2), "argument 2"));
  EXPECT_TRUE(contains(matrix(2, 2, 1, 2), "argument 5"));
  EXPECT_TRUE(contains(matrix(2, 2, 2, 1), "argument 7"));
  EXPECT_TRUE(
      contains(stderr_of([&] { magma_dsetvector(2, A.data(), 1, dA.data(), -1, nullptr); }), "incy = -1"));
  EXPECT_EQ(dA.values(), Values(4, kGuard));
}

/// Deals a matrix out to `ngpu` queues of one device, checks where each entry lands, and gathers it again.
void check_block_cyclic(bool by_rows, int ngpu, int m, int n, int nb) {
  SCOPED_TRACE(::testing::Message() << by_rows << ' ' << ngpu << ' ' << m << ' ' << n << ' ' << nb);
  const int lda = m + 1;
  const int ldda = by_rows ? (1 + m / (nb * ngpu)) * nb : m + 2;
  Values A(static_cast<size_t>(lda) * n, kGuard);
  std::vector<Values> expected(ngpu, Values(static_cast<size_t>(ldda) * n, kGuard));

  std::vector<OnDevice<double>> parts;
  std::vector<OwnedQueue> owners;
  std::vector<double*> dA;
  std::vector<magma_queue_t> queues;
  for (const Values& guards : expected) {
    dA.push_back(parts.emplace_back(guards).data());
    queues.push_back(owners.emplace_back(new_queue()).get());
  }
  for (int entry = 0; entry < m * n; ++entry) {
    const int i = entry % m, j = entry / m, global = by_rows ? i : j;
    const int local = global / (nb * ngpu) * nb + global % nb;
    A[i + j * lda] = expected[global / nb % ngpu][by_rows ? local + j * ldda : i + local * ldda] = entry;
  }

  const auto scatter = by_rows ? magma_dsetmatrix_1D_row_bcyclic : magma_dsetmatrix_1D_col_bcyclic;
  scatter(ngpu, m, n, nb, A.data(), lda, dA.data(), ldda, queues.data());
  for (int part = 0; part < ngpu; ++part) EXPECT_EQ(parts[part].values(), expected[part]);

  Values gathered(A.size(), kGuard);
  const auto gather = by_rows ? magma_dgetmatrix_1D_row_bcyclic : magma_dgetmatrix_1D_col_bcyclic;
  gather(ngpu, m, n, nb, dA.data(), ldda, gathered.data(), lda, queues.data());
  EXPECT_EQ(gathered, A);
}

TEST(BlockCyclic, EveryEntryLandsInItsPlaceAndComesBack) {
  for (const bool by_rows : {false, true}) {
    for (const int ngpu : {1, 2, 3}) {
      for (const int nb : {1, 4, 32}) {
        check_block_cyclic(by_rows, ngpu, 13, 24, nb);
        check_block_cyclic(by_rows, ngpu, 24, 13, nb);
      }
      check_block_cyclic(by_rows, ngpu, 0, 3, 2);
    }
  }
}

TEST(BlockCyclic, BadArgumentsHaveMagmasPositions) {
  const auto set = [](int ngpu, int m, int n, int nb, int lda, int ldda) {
    return stderr_of(
        [&] { magma_zsetmatrix_1D_row_bcyclic(ngpu, m, n, nb, nullptr, lda, nullptr, ldda, nullptr); });
  };
  EXPECT_TRUE(contains(set(0, 8, 8, 2, 8, 6), "info = -1"));
  EXPECT_TRUE(contains(set(2, -1, 8, 2, 8, 6), "info = -2"));
  EXPECT_TRUE(contains(set(2, 8, -1, 2, 8, 6), "info = -3"));
  EXPECT_TRUE(contains(set(2, 8, 8, 0, 8, 6), "info = -4"));
  EXPECT_TRUE(contains(set(2, 8, 8, 2, 7, 5), "info = -6"));
  EXPECT_TRUE(contains(set(2, 8, 8, 2, 8, 5), "info = -8"));
  const auto get = [](int ldda, int lda) {
    return stderr_of(
        [&] { magma_sgetmatrix_1D_col_bcyclic(2, 8, 8, 2, nullptr, ldda, nullptr, lda, nullptr); });
  };
  EXPECT_TRUE(contains(get(7, 7), "info = -6"));
  EXPECT_TRUE(contains(get(8, 7), "info = -8"));
}

TEST(KernelPointerArrays, PointAtEachMatrixAndMoveInPlace) {
  constexpr int kCount = 1001, kLd = 3, kStride = 10;
  const OwnedQueue queue = new_queue();
  const OnDevice batch(std::vector<magmaDoubleComplex>(size_t{kCount} * kStride));
  std::vector<magmaDoubleComplex*> expected(kCount + 1, nullptr);
  const OnDevice pointers(expected);
  const auto expect_offset = [&](int offset) {
    for (int b = 0; b < kCount; ++b) expected[b] = &batch.data()[b * kStride + offset];
    EXPECT_EQ(pointers.values(queue.get()), expected);
  };
  magma_zset_pointer(pointers.data(), batch.data(), kLd, 1, 2, kStride, kCount, queue.get());
  expect_offset(1 + 2 * kLd);
  magma_zdisplace_pointers(pointers.data(), pointers.data(), kLd, 1, -1, kCount, queue.get());
  magma_iset_pointer(nullptr, nullptr, 1, 0, 0, 1, 0, queue.get());
  expect_offset(2 + kLd);
}

TEST(Printing, GivesAMatlabLiteral) {
  const Values A = {1, 0, kGuard, -2.5, 100.25, kGuard};
  const std::string expected = "[\n   1.0000  -2.5000\n   0.     100.2500\n];\n";
  EXPECT_EQ(stdout_of([&] { magma_dprint(2, 2, A.data(), 3); }), expected);
  EXPECT_EQ(stdout_of([&] { magma_dprint_gpu(2, 2, OnDevice(A).data(), 3, new_queue().get()); }), expected);
  const magmaFloatComplex z = MAGMA_C_MAKE(0, -2);
  EXPECT_EQ(stdout_of([&] { magma_cprint(1, 1, &z, 1); }), "[\n   0.0000+ -2.0000i\n];\n");
  EXPECT_TRUE(contains(stderr_of([&] { magma_dprint(2, 2, A.data(), 1); }), "info = -4"));
}

}  // namespace
}  // namespace gabbro::runtime_test
