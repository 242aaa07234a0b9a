#include "testing/distributed/peers.hpp"

#include <memory>

#ifdef MAGMA_HAVE_CUDA
#include "testing/harness/cuda/cusolver.hpp"
#endif

namespace gabbro::testing {
namespace {

std::function<void()> cusolver_reduction([[maybe_unused]] const GridCase& which,
                                         [[maybe_unused]] DealtMatrix& A) {
#ifdef MAGMA_HAVE_CUDA
  if (gabbro_backend_name() != std::string("cuda")) return {};
  cusolverDnHandle_t made = nullptr;
  require(cusolverDnCreate(&made));
  const std::shared_ptr<cusolverDnContext> handle(made, cusolverDnDestroy);
  const auto uplo = which.uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  const auto n = static_cast<int>(which.n);
  const auto ld = static_cast<int>(A.descriptor()->ld);
  const AnyPointer none{};
  int length = 0;
  require(call_for(which.precision, cusolverDnSsytrd_bufferSize, cusolverDnDsytrd_bufferSize,
                   cusolverDnChetrd_bufferSize, cusolverDnZhetrd_bufferSize, made, uplo, n, A.array(), ld,
                   none, none, none, &length));
  const auto buffer = std::make_shared<Buffer>(Memory::device);
  const std::size_t vector_bytes = (which.n / 16 + 1) * 256;
  std::byte* const room = buffer->reserve(4 * vector_bytes + std::size_t{16} * length);
  return [=, &A, precision = which.precision, kept = buffer] {
    const auto vector = [&](int k) { return AnyPointer{room + k * vector_bytes}; };
    require(call_for(precision, cusolverDnSsytrd, cusolverDnDsytrd, cusolverDnChetrd, cusolverDnZhetrd,
                     handle.get(), uplo, n, A.array(), ld, vector(0), vector(1), vector(2), vector(4), length,
                     vector(3)));
    cudaDeviceSynchronize();
  };
#else
  return {};
#endif
}

}  // namespace

std::function<void()> peer_of(const GridCase& which, DealtMatrix& A) {
  if (which.routine == "hetrd") return cusolver_reduction(which, A);
  const bool is_lu = which.routine == "getrf";
  if (!is_lu && which.routine != "potrf" && which.routine != "geqrf") return {};
  return [&A, is_lu, which] {
    const auto m = static_cast<magma_int_t>(A.rows());
    const auto n = static_cast<magma_int_t>(A.cols());
    const auto ld = static_cast<magma_int_t>(A.descriptor()->ld);
    Vector outputs(std::min(m, n));
    const AnyPointer out{outputs.data()};
    magma_int_t info = 0;
    if (is_lu) {
      call_for(which.precision, GABBRO_SDCZ(magma_, getrf_native), m, n, A.array(), ld, out, &info);
    } else if (which.routine == "potrf") {
      call_for(which.precision, GABBRO_SDCZ(magma_, potrf_native), magma_uplo_const(which.uplo), n, A.array(),
               ld, &info);
    } else {
      call_for(which.precision, GABBRO_SDCZ(magma_, geqrf2_gpu), m, n, A.array(), ld, out, &info);
    }
    require_success(info, "the peer");
  };
}

}  // namespace gabbro::testing
