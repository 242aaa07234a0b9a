// Sizes that only a GPU gets through quickly, under the real table, with checks that cost far less than the
// calls.

#include <limits>

#include "magmablas/host/blas.hpp"
#include "runtime/backend.hpp"
#include "solver_fixture.hpp"

namespace gabbro::testing::unit {
namespace {

using runtime_test::on_cuda;

template <class T>
MatrixView<T> view_of(Matrix<T>& a) {
  return {a.data(), a.rows(), a.cols(), a.ld()};
}

/// A matrix in device memory with ld = rows, unless another is given.
template <class T>
class DeviceMatrix {
 public:
  explicit DeviceMatrix(Shape shape, Index ld = 0)
      : shape_(shape), ld_(static_cast<int>(ld == 0 ? shape.rows : ld)) {
    void* block = nullptr;
    require_info(magma_malloc(&block, sizeof(T) * ld_ * shape.cols), 0);
    block_.reset(block);
  }
  explicit DeviceMatrix(const Matrix<T>& a) : DeviceMatrix(Shape{a.rows(), a.cols()}) {
    magma_setmatrix(a.rows(), a.cols(), sizeof(T), a.data(), a.ld(), block_.get(), ld_, nullptr);
  }

  [[nodiscard]] AnyPointer data() const { return {block_.get()}; }
  [[nodiscard]] int ld() const { return ld_; }
  [[nodiscard]] Matrix<T> read() const {
    Matrix<T> a(shape_.rows, shape_.cols);
    magma_getmatrix(a.rows(), a.cols(), sizeof(T), block_.get(), ld_, static_cast<void*>(a.data()), a.ld(),
                    nullptr);
    return a;
  }

 private:
  Shape shape_;
  int ld_;
  std::unique_ptr<void, runtime_test::Release> block_;
};

template <class T>
void run(const std::string& name, Shape shape, const DeviceMatrix<T>& A, Pivots& pivots,
         const DeviceMatrix<T>* B = nullptr, Index nrhs = 0, magma_queue_t queue = nullptr) {
  const Route& route = route_named(name);
  Arguments x = route.options;
  x.precision = kPrecisionOf<T>;
  x.m = static_cast<int>(shape.rows);
  x.n = static_cast<int>(shape.cols);
  x.A = A.data();
  x.lda = A.ld();
  x.ipiv = pivots.data();
  x.nb = 256;
  x.queues = {queue, queue};
  if (B != nullptr) {
    x.nrhs = static_cast<int>(nrhs);
    x.B = B->data();
    x.ldb = B->ld();
  }
  require_info(route.call(x), 0);
}

template <class T>
double largest_in_column(const Matrix<T>& a, Index col) {
  double largest = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    const double size = std::abs(std::real(a(i, col))) + std::abs(std::imag(a(i, col)));
    largest = std::isnan(size) ? std::numeric_limits<double>::infinity() : std::max(largest, size);
  }
  return largest;
}

/// Factors once, and checks the factors through solves with one, a few and many right-hand sides.
template <class T>
void check_square(Matrix<T>& a, const std::string& factor, const std::vector<std::string>& solves,
                  magma_queue_t queue = nullptr) {
  const Index n = a.rows();
  const DeviceMatrix<T> A(a);
  Pivots pivots(n);
  run<T>(factor, {n, n}, A, pivots, nullptr, 0, queue);
  const std::array<Index, 3> widths{1, 9, 140};
  for (std::size_t k = 0; k < std::max(solves.size(), widths.size()); ++k) {
    const std::string& solve = solves[k % solves.size()];
    Matrix<T> residual = generate_matrix<T>({"rands"}, n, widths.at(k % widths.size()));
    const DeviceMatrix<T> B(residual);
    run(solve, {n, n}, A, pivots, &B, residual.cols(), queue);
    Matrix<T> x = B.read();
    const int trans = route_named(solve).options.trans;
    const MatrixView<T> plain = view_of(a);
    cpu::subtract_product<T>(trans == MagmaNoTrans ? plain
                             : trans == MagmaTrans ? transposed(plain)
                                                   : adjoint(plain),
                             view_of(x), view_of(residual));
    for (Index j = 0; j < x.cols(); ++j) {
      // The norm of A is about n / 2, and partial pivoting leaves a backward error of about u sqrt(n) or
      // less.
      const double error = largest_in_column(residual, j) / largest_in_column(x, j) / static_cast<double>(n) /
                           unit_roundoff(kPrecisionOf<T>);
      require_that(error < 2 * std::sqrt(n), solve, " column ", j, " of ", x.cols(), ": backward error ",
                   error, " u");
    }
  }
}

template <class T>
Matrix<T> large_positive_definite(Index n) {
  Matrix<T> a = generate_matrix<T>({.name = "rands", .hermitian = true}, n, n);
  for (Index k = 0; k < n; ++k) a(k, k) = static_cast<RealOf<T>>(2 * std::sqrt(n));
  return a;
}

class Large : public SolverFixture {
 protected:
  void SetUp() override {
    if (!on_cuda()) GTEST_SKIP() << "needs a GPU";
  }

  /// The largest order is for the real precisions alone, which keeps the suite short.
  [[nodiscard]] static std::vector<Index> orders() {
    return is_complex(GetParam()) ? std::vector<Index>{1500, 4500} : std::vector<Index>{1500, 4500, 9001};
  }
};

TEST_P(Large, Lu) {
  with_scalar(GetParam(), [&]<class T>(T) {
    for (const Index n : orders()) {
      Matrix<T> a = generate_matrix<T>({"rands"}, n, n);
      const auto check = [&](const char* factor, const std::vector<std::string>& solves) {
        attempt(text(factor, " n=", n), [&] { check_square(a, factor, solves); });
      };
      check("getrf_native", {"getrs_gpu N", "getrs_gpu C", "getrs_gpu N", "getrs_gpu T"});
      if (n == 1500) check("getrf_gpu_expert hybrid", {"getrs_gpu C", "getrs_gpu N", "getrs_gpu T"});
    }
  });
}

TEST_P(Large, Cholesky) {
  with_scalar(GetParam(), [&]<class T>(T) {
    for (const Index n : orders()) {
      Matrix<T> a = large_positive_definite<T>(n);
      for (const char* uplo : {" lower", " upper"}) {
        const std::string factor =
            n == 1500 ? text("potrf_expert_gpu", uplo, " hybrid") : text("potrf_native", uplo);
        attempt(text(factor, " n=", n), [&] { check_square(a, factor, {text("potrs_gpu", uplo)}); });
      }
    }
  });
}

TEST_P(Large, TallAndWide) {
  with_scalar(GetParam(), [&]<class T>(T) {
    for (const Shape shape : {Shape{70000, 130}, Shape{130, 70000}}) {
      attempt(text(shape), [&] {
        const Index steps = std::min(shape.rows, shape.cols);
        Matrix<T> residual = generate_matrix<T>({"rands"}, shape.rows, shape.cols);
        const DeviceMatrix<T> A(residual);
        Pivots pivots(steps);
        run<T>("getrf_native", shape, A, pivots);
        require_valid_pivots(pivots, shape.rows);
        for (int& pivot : pivots) --pivot;
        cpu::swap_rows(view_of(residual), pivots.data(), {0, steps});

        Matrix<T> longer = A.read();
        Matrix<T> square(steps, steps);
        const bool tall = shape.rows > shape.cols;
        Matrix<T>& L = tall ? longer : square;
        Matrix<T>& U = tall ? square : longer;
        for (Index j = 0; j < steps; ++j) {
          for (Index i = 0; i < steps; ++i) {
            const T entry = longer(i, j);
            L(i, j) = i > j ? entry : T(i == j ? 1 : 0);
            U(i, j) = i <= j ? entry : T(0);
          }
        }
        cpu::subtract_product<T>(view_of(L), view_of(U), view_of(residual));
        for (Index j = 0; j < shape.cols; ++j) {
          const double error =
              largest_in_column(residual, j) / largest_in_column(U, j) / unit_roundoff(GetParam());
          require_that(error < 4 * steps, "column ", j, " of P A - L U is ", error, " u of U's");
          require_that(j >= steps || largest_in_column(L, j) < 2.001, "column ", j,
                       " has a multiplier too large");
        }
      });
    }
  });
}

// Swaps that crowd the memory system beside an update are what exposes a missing wait inside a kernel.
TEST_P(Large, AnUpdateBesideItsSwapsRepeatsItsBits) {
  with_scalar(GetParam(), [&]<class T>(T) {
    const Shape shape{1100, 20001};
    const Matrix<T> a = generate_matrix<T>({"rands"}, shape.rows, shape.cols);
    const auto factors = [&] {
      const DeviceMatrix<T> A(a);
      Pivots pivots(shape.rows);
      run<T>("getrf_gpu_expert native", shape, A, pivots);
      return A.read();
    };
    const Matrix<T> first = factors();
    for (int repeat = 0; repeat < 2; ++repeat) {
      EXPECT_TRUE(std::equal(first.data(), first.data() + shape.rows * shape.cols, factors().data()));
    }
  });
}

GABBRO_IN_EACH_PRECISION(Large);

/// Solves 2 I x = ones. Only the matrix's own entries are written, so that the host touches few pages.
void check_twice_the_identity(Index n, Index ld) {
  const DeviceMatrix<float> A({n, n}, ld);
  const Matrix<float> twos = narrowed<float>(filled(n, 1, 2));
  for (const char* name : {"gesv_gpu", "posv_gpu lower", "posv_gpu upper"}) {
    float* const first = A.data();
    if (ld == n) {
      magma_memset(first, 0, sizeof(float) * n * n);
    } else {
      magma_ssetmatrix(static_cast<int>(n), static_cast<int>(n), Matrix<float>(n, n).data(),
                       static_cast<int>(n), first, A.ld(), nullptr);
    }
    magma_ssetvector(static_cast<int>(n), twos.data(), 1, first, A.ld() + 1, nullptr);
    const DeviceMatrix<float> B(narrowed<float>(filled(n, 1, 1)));
    Pivots pivots(n);
    run(name, {n, n}, A, pivots, &B, 1);
    require_close(name, widened(B.read()), filled(n, 1, 0.5), filled(n, 1, 0.5), 1, Precision::s);
  }
}

TEST(Offsets, PassTwoToThe31WithAHugeLeadingDimension) {
  constexpr Index kOrder = 2100;
  constexpr Index kLd = 1 << 20;
  if (backend().memory_info().total_bytes < 2 * sizeof(float) * kOrder * kLd) GTEST_SKIP() << "needs 18 GB";
  check_twice_the_identity(kOrder, kLd);
}

TEST(LargeOffsets, PassTwoToThe31WithAHugeOrder) {
  constexpr Index kOrder = 46341;
  if (!on_cuda() || backend().memory_info().free_bytes < 2 * sizeof(float) * kOrder * kOrder) {
    GTEST_SKIP() << "needs a GPU with 18 GB";
  }
  check_twice_the_identity(kOrder, kOrder);
}

#ifdef MAGMA_HAVE_CUDA

TEST(LargeBorrowedHandle, WithTf32OnKeepsItsModeAndSinglePrecisionItsAccuracy) {
  if (!on_cuda()) GTEST_SKIP() << "needs a GPU";
  cublasHandle_t handle = nullptr;
  ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  ASSERT_EQ(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH), CUBLAS_STATUS_SUCCESS);
  magma_queue_t queue = nullptr;
  magma_queue_create_from_cuda(0, nullptr, handle, nullptr, &queue);
  Matrix<float> a = generate_matrix<float>({"rands"}, 2048, 2048);
  EXPECT_NO_THROW(check_square(a, "getrf_expert_gpu_work native", {"getrs_expert_gpu_work N native"}, queue));
  magma_queue_destroy(queue);
  cublasMath_t mode = CUBLAS_DEFAULT_MATH;
  EXPECT_EQ(cublasGetMathMode(handle, &mode), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(mode, CUBLAS_TF32_TENSOR_OP_MATH);
  cublasDestroy(handle);
}

#endif

}  // namespace
}  // namespace gabbro::testing::unit
