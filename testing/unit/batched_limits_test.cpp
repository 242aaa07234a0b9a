// Huge batches, far offsets and CUDA graphs, for the batched routines beyond LU and Cholesky.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "graph_capture.hpp"
#include "runtime_support.hpp"

namespace gabbro::testing::unit {
namespace {

using runtime_test::on_cuda;
using runtime_test::OnDevice;

enum class Solver : std::uint8_t { gels, gtsv, heev, hegv, gesvd };
constexpr std::array kSolvers{Solver::gels, Solver::gtsv, Solver::heev, Solver::hegv, Solver::gesvd};

/// Members of order n that have 2 on the diagonal and 1 beside it, times a factor. The solutions and the
/// spectra are known.
class Chains {
 public:
  /// The members are at `A`, where only their own entries are touched.
  Chains(Solver solver, int n, int count, float* A, int ld, Index stride)
      : solver_(solver), n_(n), count_(count), A_(A), ld_(ld), stride_(stride) {}

  void fill(float factor) {
    factor_ = factor;
    const auto entries = [&](const auto& entry) {
      std::vector<float> all(Index{n_} * n_ * count_);
      for (Index k = 0; k < std::ssize(all); ++k) all[k] = entry(k % n_, k / n_ % n_);
      return all;
    };
    const auto upload = [](const std::vector<float>& values, float* to) {
      magma_ssetvector(std::ssize(values), values.data(), 1, to, 1, nullptr);
    };
    // gtsv takes the first three columns as its diagonals.
    const std::vector<float> a = entries([&](Index i, Index j) {
      const Index distance = solver_ == Solver::gtsv ? std::abs(j - 1) : std::abs(i - j);
      return factor * static_cast<float>(std::max<Index>(0, 2 - distance));
    });
    const bool is_packed = stride_ == Index{n_} * n_;
    if (is_packed) upload(a, A_);
    for (int member = 0; member < count_ && !is_packed; ++member)
      magma_ssetmatrix(n_, n_, a.data(), n_, A_ + member * stride_, ld_, nullptr);
    upload(entries([&](Index i, Index j) { return i == j ? 4.0F : 0.0F; }), other_.data());
    std::vector<float> sums(Index{n_} * count_);
    for (Index k = 0; k < std::ssize(sums); ++k) sums[k] = k % n_ == 0 || k % n_ == n_ - 1 ? 3 : 4;
    upload(sums, results_.data());
  }

  void run(magma_queue_t queue) const {
    float* const x = results_.data();
    int* const info = info_.data();
    const Index square = Index{n_} * n_;
    EXPECT_EQ(
        solver_ == Solver::gels   ? magma_sgels_batched_strided(MagmaNoTrans, n_, n_, 1, A_, ld_, stride_, x,
                                                                n_, n_, info, count_, queue)
        : solver_ == Solver::gtsv ? magma_sgtsv_batched_strided(n_, 1, A_, A_ + ld_, A_ + Index{2} * ld_,
                                                                stride_, x, n_, n_, info, count_, queue)
        : solver_ == Solver::heev ? magma_ssyev_batched_strided(MagmaVec, MagmaLower, n_, A_, ld_, stride_, x,
                                                                n_, info, count_, queue)
        : solver_ == Solver::hegv
            ? magma_ssygv_batched_strided(1, MagmaVec, MagmaUpper, n_, A_, ld_, stride_, other_.data(), n_,
                                          square, x, n_, info, count_, queue)
            : magma_sgesvd_batched_strided(MagmaOverwriteVec, MagmaSomeVec, n_, n_, A_, ld_, stride_, x, n_,
                                           nullptr, 1, 0, other_.data(), n_, square, info, count_, queue),
        0);
  }

  void expect_right(magma_queue_t queue) const {
    const std::vector<float> found = results_.values(queue);
    Index wrong = 0;
    for (Index k = 0; k < std::ssize(found); ++k) {
      const Index place = solver_ == Solver::gesvd ? n_ - k % n_ : k % n_ + 1;
      const double eigenvalue =
          factor_ * (2 - 2 * std::cos(std::numbers::pi * static_cast<double>(place) / (n_ + 1)));
      const double expected = solver_ <= Solver::gtsv   ? 1 / factor_
                              : solver_ == Solver::hegv ? eigenvalue / 4
                                                        : eigenvalue;
      // The condition number is near n^2 / 2.
      wrong += std::abs(found[k] - expected) < 1e-6 * n_ * n_ ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0) << "solver " << static_cast<int>(solver_) << ", n = " << n_ << ", count " << count_;
    EXPECT_TRUE(info_.values(queue) == std::vector<int>(count_, 0));
  }

  void check() {
    fill(1);
    run(nullptr);
    expect_right(nullptr);
  }

 private:
  Solver solver_;
  int n_;
  int count_;
  float* A_;
  int ld_;
  Index stride_;
  float factor_ = 1;
  OnDevice<float> other_{std::vector<float>(Index{n_} * n_ * count_)};
  OnDevice<float> results_{std::vector<float>(Index{n_} * count_)};
  OnDevice<int> info_{std::vector<int>(count_, -1)};
};

TEST(LargeBatches, MoreMembersThanAGridHasRows) {
  for (const int count : {65536, on_cuda() ? 524281 : 1}) {
    const OnDevice<float> A(std::vector<float>(Index{9} * count));
    for (const Solver solver : kSolvers) Chains(solver, 3, count, A.data(), 3, 9).check();
  }
}

TEST(LargeBatches, MoreProductsThanAGridHasRowsInCublas) {
  constexpr int kOrder = 17;
  constexpr int kCount = 70000;
  const runtime_test::OwnedQueue queue = runtime_test::new_queue();
  const OnDevice<float> ones(std::vector<float>(Index{kOrder} * kOrder, 1));
  const OnDevice<float> C(std::vector<float>(Index{2} * kOrder * kCount));
  magmablas_sgemm_batched_strided(MagmaNoTrans, MagmaNoTrans, kOrder, 2, kOrder, 1, ones.data(), kOrder, 0,
                                  ones.data(), kOrder, 0, 0, C.data(), kOrder, Index{2} * kOrder, kCount,
                                  queue.get());
  magmablas_sgemv_batched_strided(MagmaNoTrans, kOrder, kOrder, 1, ones.data(), kOrder, 0, ones.data(), 1, 0,
                                  1, C.data(), 1, kOrder, 2 * kCount, queue.get());
  EXPECT_EQ(std::ranges::count(C.values(queue.get()), 2 * kOrder), 2 * kOrder * kCount);
}

TEST(LargeBatches, OffsetsPast32Bits) {
  void* block = nullptr;
  runtime_test::stderr_of(
      [&] { magma_malloc(&block, ((Index{1} << 31) + (Index{1} << 26)) * sizeof(float)); });
  if (block == nullptr) GTEST_SKIP() << "needs 9 GB of device memory";
  const std::unique_ptr<void, runtime_test::Release> owner(block);
  for (const auto& [n, ld, count] :
       {std::array{3, 1 << 30, 1}, {20, 114'000'000, 1}, {64, 34'500'000, 1}, {5, 5, 2}, {64, 64, 2}}) {
    for (const Solver solver : kSolvers)
      Chains(solver, n, count, static_cast<float*>(block), ld, Index{1} << 31).check();
  }
  Chains(Solver::gels, 70, 1, static_cast<float*>(block), 32'000'000, Index{1} << 31).check();
}

#ifdef MAGMA_HAVE_CUDA
TEST(BatchedGraphs, ReplayTheOtherSolversOnNewData) {
  if (!on_cuda()) GTEST_SKIP() << "needs the CUDA back end";
  const runtime_test::OwnedQueue queue = runtime_test::new_queue();
  for (const int n : {3, 20, 64}) {
    const OnDevice<float> A(std::vector<float>(Index{7} * n * n));
    for (const Solver solver : kSolvers) {
      Chains chains(solver, n, 7, A.data(), n, Index{n} * n);
      chains.check();
      capture_and_launch(queue.get(), [&] { chains.run(queue.get()); }, [&] { chains.fill(2); });
      chains.expect_right(queue.get());
    }
  }
}
#endif

}  // namespace
}  // namespace gabbro::testing::unit
