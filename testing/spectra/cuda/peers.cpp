#include <magma_v2.h>

#include <memory>

#include "testing/harness/cuda/cusolver.hpp"
#include "testing/spectra/workload.hpp"

namespace gabbro::testing::spectra {
namespace {

#define GABBRO_PEER(real, complex, ...)                                                     \
  require(call_for(c.precision, cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex, \
                   cusolverDnZ##complex, solver(c).handle, __VA_ARGS__))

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

/// The members from `first` on, but no more than `most`.
Call slice(Call c, int first, int most) {
  for (Operand* x : {&c.a, &c.u, &c.vt, &c.w}) {
    const int bytes = element_size(x == &c.w ? c.real_precision() : c.precision);
    x->base = {static_cast<char*>(x->base) + first * x->stride * bytes};
  }
  c.info += first;
  c.count = std::min(most, c.count - first);
  return c;
}

/// XsyevBatched and gesvdaStridedBatched take up to a megabyte for each member, and fail on large batches.
/// These still fill the GPU.
Call first_slice(const Call& c) { return slice(c, 0, c.m * c.n > 1024 ? 4096 : 16384); }

/// Runs the call in slices of `most` members, with so many bytes of device memory.
Contender in_slices(const char* name, const Call& whole, int most, std::size_t bytes,
                    const std::function<void(const Call&, AnyPointer)>& run) {
  const auto buffer = std::make_shared<Buffer>(Memory::device);
  const auto run_all = [whole, most, run, buffer, work = buffer->reserve(bytes)] {
    for (int first = 0; first < whole.count; first += most) run(slice(whole, first, most), work);
  };
  return {name, run_all, whole.is_svd()};
}

std::size_t bytes_of(const Call& c, int entries) { return std::size_t(entries) * element_size(c.precision); }

Contender syevj(const Call& c) {
  int length = 0;
  GABBRO_PEER(syevjBatched_bufferSize, heevjBatched_bufferSize, mode(c), triangle(c), c.n, c.a.base, c.a.ld,
              c.w.base, &length, solver(c).syevj, c.count);
  return in_slices("syevjBatched", c, c.count, bytes_of(c, length), [=](const Call& part, AnyPointer work) {
    GABBRO_PEER(syevjBatched, heevjBatched, mode(c), triangle(c), c.n, part.a.base, c.a.ld, part.w.base, work,
                length, part.info, solver(c).syevj, part.count);
  });
}

#if CUSOLVER_VERSION >= 11701
Contender xsyev(const Call& whole) {
  const Call c = first_slice(whole);
  const cudaDataType type = data_type(c.precision);
  const cudaDataType real_type = data_type(c.real_precision());
  std::size_t bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXsyevBatched_bufferSize(solver(c).handle, solver(c).parameters, mode(c), triangle(c), c.n,
                                            type, c.a.base, c.a.ld, real_type, c.w.base, type, &bytes,
                                            &host_bytes, c.count));
  const auto host_work = std::make_shared<std::vector<char>>(host_bytes);
  return in_slices("XsyevBatched", whole, c.count, bytes, [=](const Call& part, AnyPointer work) {
    require(cusolverDnXsyevBatched(solver(c).handle, solver(c).parameters, mode(c), triangle(c), c.n, type,
                                   part.a.base, c.a.ld, real_type, part.w.base, type, work, bytes,
                                   host_work->data(), host_bytes, part.info, part.count));
  });
}
#endif

Contender gesvdj(const Call& c) {
  int length = 0;
  GABBRO_PEER(gesvdjBatched_bufferSize, gesvdjBatched_bufferSize, mode(c), c.m, c.n, c.a.base, c.a.ld,
              c.w.base, c.u.base, c.u.ld, c.vt.base, c.vt.ld, &length, solver(c).gesvdj, c.count);
  const auto run = [=](const Call& part, AnyPointer work) {
    GABBRO_PEER(gesvdjBatched, gesvdjBatched, mode(c), c.m, c.n, part.a.base, c.a.ld, part.w.base,
                part.u.base, c.u.ld, part.vt.base, c.vt.ld, work, length, part.info, solver(c).gesvdj,
                part.count);
  };
  return in_slices("gesvdjBatched", c, c.count, bytes_of(c, length), run);
}

Contender gesvda(const Call& whole) {
  const Call c = first_slice(whole);
  int length = 0;
  GABBRO_PEER(gesvdaStridedBatched_bufferSize, gesvdaStridedBatched_bufferSize, mode(c), c.n, c.m, c.n,
              c.a.base, c.a.ld, c.a.stride, c.w.base, c.w.stride, c.u.base, c.u.ld, c.u.stride, c.vt.base,
              c.vt.ld, c.vt.stride, &length, c.count);
  const auto run = [=](const Call& part, AnyPointer work) {
    GABBRO_PEER(gesvdaStridedBatched, gesvdaStridedBatched, mode(c), c.n, c.m, c.n, part.a.base, c.a.ld,
                c.a.stride, part.w.base, c.w.stride, part.u.base, c.u.ld, c.u.stride, part.vt.base, c.vt.ld,
                c.vt.stride, work, length, part.info, nullptr, part.count);
  };
  return in_slices("gesvdaStridedBatched", whole, c.count, bytes_of(c, length), run);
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
