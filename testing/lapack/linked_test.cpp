// A program that links libgabbro_lapack.so ahead of LAPACK, and libgabbro.so too. It prints a line for each
// part; the test's pattern also says which calls the log shows between them.

#include <gabbro/gabbro.h>
#include <magma_lapack.h>

#include <cfenv>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

using Int = magma_int_t;

struct System {
  Int n;
  std::vector<double> A = std::vector<double>(n * n, 1);
  std::vector<double> b = std::vector<double>(n, 2.0 * n);
  std::vector<Int> ipiv = std::vector<Int>(n);
  Int info = 0;

  explicit System(Int order) : n(order) {
    for (Int i = 0; i < n; ++i) A[i * n + i] += n;
  }

  void solve(const char* what, Int lda) {
    const Int nrhs = 1;
    lapackf77_dgesv(&n, &nrhs, A.data(), &lda, ipiv.data(), b.data(), &n, &info);
    double error = 0;
    for (const double x : b) error += std::abs(x - 1) / n;
    std::fprintf(stderr, "%s: %s\n", what,
                 info != 0                   ? "failed"
                 : std::isless(error, 1e-13) ? "right"
                                             : "wrong");
  }
};

void factor_on_the_cpu() {
  System lu(100), cholesky(100), qr(100), hybrid(100);
  const Int n = lu.n;
  magma_dgetrf(n, n, lu.A.data(), n, lu.ipiv.data(), &lu.info);
  magma_dpotrf(MagmaLower, n, cholesky.A.data(), n, &cholesky.info);
  magma_dgeqrf(n, n, qr.A.data(), n, qr.b.data(), nullptr, n, &qr.info);
  double* dA = nullptr;
  magma_dmalloc(&dA, n * n);
  magma_dsetmatrix(n, n, hybrid.A.data(), n, dA, n, nullptr);
  magma_dgetrf_gpu_expert(n, n, dA, n, hybrid.ipiv.data(), &hybrid.info, 32, MagmaHybrid);
  magma_free(dA);
}

/// A progress callback that throws stands for a device that fails.
void solve_failing_at(const char* what, double fraction) {
  gabbro_set_progress(
      [](double done, void* limit) {
        if (done >= *static_cast<double*>(limit)) throw std::runtime_error("a fault");
      },
      &fraction);
  System(1200).solve(what, 1200);
  gabbro_set_progress(nullptr, nullptr);
}

}  // namespace

extern "C" void xerbla_(const char* name, const Int* position, std::size_t /*length*/) {
  std::fprintf(stderr, "xerbla: %.5s %d\n", name, static_cast<int>(*position));
}

int main() {
  factor_on_the_cpu();
  System(8).solve("bad lda", 7);
  solve_failing_at("early fault", 0);
  solve_failing_at("late fault", 1);

  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  System singular(1200);
  singular.A.assign(singular.A.size(), INFINITY);
  singular.solve("traps", 1200);
  std::fprintf(stderr, "traps %s\n", fegetexcept() == (FE_INVALID | FE_DIVBYZERO) ? "kept" : "lost");
}
