#include <cusolverDn.h>
#include <magma_v2.h>

#include <memory>
#include <stdexcept>

#include "testing/spectra/workload.hpp"

namespace gabbro::testing::spectra {
namespace {

#define GABBRO_PEER(real, complex, ...)                                                     \
  require(call_for(c.precision, cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex, \
                   cusolverDnZ##complex, solver(c).handle, __VA_ARGS__))

void require(int status) {
  if (status != 0) throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status));
}

/// With cuSOLVER's default tolerances.
struct Solver {
  cusolverDnHandle_t handle = nullptr;
  cusolverDnParams_t parameters = nullptr;
  syevjInfo_t syevj = nullptr;
  gesvdjInfo_t gesvdj = nullptr;
};

/// It lasts as long as the program, whose one queue it is bound to.
const Solver& solver(const Call& call) {
  static const Solver instance = [&] {
    Solver made;
    require(cusolverDnCreate(&made.handle));
    require(cusolverDnSetStream(made.handle, magma_queue_get_cuda_stream(call.queue)));
    require(cusolverDnCreateParams(&made.parameters));
    require(cusolverDnCreateSyevjInfo(&made.syevj));
    require(cusolverDnCreateGesvdjInfo(&made.gesvdj));
    return made;
  }();
  return instance;
}

cusolverEigMode_t mode(const Call& c) {
  return c.left == 'N' ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
}
cublasFillMode_t triangle(const Call& c) { return cublas_uplo_const(magma_uplo_const(c.uplo)); }

/// run(work, length) has so many bytes of device memory.
Contender with_workspace(const char* name, std::size_t bytes, const std::function<void(AnyPointer)>& run,
                         bool gives_adjoint = false) {
  const auto buffer = std::make_shared<Buffer>(Memory::device);
  return {name, [buffer, run, work = buffer->reserve(bytes)] { run(work); }, gives_adjoint};
}

std::size_t bytes_of(const Call& c, int entries) { return std::size_t(entries) * element_size(c.precision); }

Contender syevj(const Call& c) {
  int length = 0;
  GABBRO_PEER(syevjBatched_bufferSize, heevjBatched_bufferSize, mode(c), triangle(c), c.n, c.a.base, c.a.ld,
              c.w.base, &length, solver(c).syevj, c.count);
  return with_workspace("syevjBatched", bytes_of(c, length), [=](AnyPointer work) {
    GABBRO_PEER(syevjBatched, heevjBatched, mode(c), triangle(c), c.n, c.a.base, c.a.ld, c.w.base, work,
                length, c.info, solver(c).syevj, c.count);
  });
}

#if CUSOLVER_VERSION >= 11701
Contender xsyev(const Call& c) {
  const auto type_of = [](Precision precision) {
    return is_complex(precision) ? (is_single(precision) ? CUDA_C_32F : CUDA_C_64F)
                                 : (is_single(precision) ? CUDA_R_32F : CUDA_R_64F);
  };
  const cudaDataType type = type_of(c.precision);
  const cudaDataType real_type = type_of(c.real_precision());
  std::size_t bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXsyevBatched_bufferSize(solver(c).handle, solver(c).parameters, mode(c), triangle(c), c.n,
                                            type, c.a.base, c.a.ld, real_type, c.w.base, type, &bytes,
                                            &host_bytes, c.count));
  const auto host_work = std::make_shared<std::vector<char>>(host_bytes);
  return with_workspace("XsyevBatched", bytes, [=](AnyPointer work) {
    require(cusolverDnXsyevBatched(solver(c).handle, solver(c).parameters, mode(c), triangle(c), c.n, type,
                                   c.a.base, c.a.ld, real_type, c.w.base, type, work, bytes,
                                   host_work->data(), host_bytes, c.info, c.count));
  });
}
#endif

Contender gesvdj(const Call& c) {
  int length = 0;
  GABBRO_PEER(gesvdjBatched_bufferSize, gesvdjBatched_bufferSize, mode(c), c.m, c.n, c.a.base, c.a.ld,
              c.w.base, c.u.base, c.u.ld, c.vt.base, c.vt.ld, &length, solver(c).gesvdj, c.count);
  const auto run = [=](AnyPointer work) {
    GABBRO_PEER(gesvdjBatched, gesvdjBatched, mode(c), c.m, c.n, c.a.base, c.a.ld, c.w.base, c.u.base, c.u.ld,
                c.vt.base, c.vt.ld, work, length, c.info, solver(c).gesvdj, c.count);
  };
  return with_workspace("gesvdjBatched", bytes_of(c, length), run, true);
}

Contender gesvda(const Call& c) {
  int length = 0;
  GABBRO_PEER(gesvdaStridedBatched_bufferSize, gesvdaStridedBatched_bufferSize, mode(c), c.n, c.m, c.n,
              c.a.base, c.a.ld, c.a.stride, c.w.base, c.w.stride, c.u.base, c.u.ld, c.u.stride, c.vt.base,
              c.vt.ld, c.vt.stride, &length, c.count);
  const auto run = [=](AnyPointer work) {
    GABBRO_PEER(gesvdaStridedBatched, gesvdaStridedBatched, mode(c), c.n, c.m, c.n, c.a.base, c.a.ld,
                c.a.stride, c.w.base, c.w.stride, c.u.base, c.u.ld, c.u.stride, c.vt.base, c.vt.ld,
                c.vt.stride, work, length, c.info, nullptr, c.count);
  };
  return with_workspace("gesvdaStridedBatched", bytes_of(c, length), run, true);
}

}  // namespace

std::vector<Contender> gpu_peers(const Call& c) {
  constexpr int kLargestForJacobi = 32;
  std::vector<Contender> peers;
  if (c.values() == 0) return peers;
  if (c.routine == Routine::heev) {
    if (c.n <= kLargestForJacobi) peers.push_back(syevj(c));
#if CUSOLVER_VERSION >= 11701
    peers.push_back(xsyev(c));
#endif
  } else if (c.routine == Routine::gesvd && c.left == c.right) {
    if (std::max(c.m, c.n) <= kLargestForJacobi && (c.left == 'A' || c.m == c.n)) peers.push_back(gesvdj(c));
    if (c.m == c.n || (c.m > c.n && c.left != 'A')) peers.push_back(gesvda(c));
  }
  return peers;
}

}  // namespace gabbro::testing::spectra
