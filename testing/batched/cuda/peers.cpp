#include <magma_v2.h>

#include <tuple>

#include "testing/batched/workload.hpp"
#include "testing/harness/cuda/cusolver.hpp"

namespace gabbro::testing::batched {
namespace {

/// Up to this many members, a loop over cuSOLVER's routines for one matrix may beat the batched ones.
constexpr int kLongestLoop = 16;

#define GABBRO_PEER(library, name, ...)                                                                    \
  require(call_for(call.precision, library##S##name, library##D##name, library##C##name, library##Z##name, \
                   __VA_ARGS__))

/// It lasts as long as the program, whose one queue it is bound to.
cusolverDnHandle_t solver(const Call& call) {
  static const cusolverDnHandle_t handle = [&] {
    cusolverDnHandle_t made = nullptr;
    require(cusolverDnCreate(&made));
    require(cusolverDnSetStream(made, magma_queue_get_cuda_stream(call.queue)));
    return made;
  }();
  return handle;
}

cublasHandle_t blas(const Call& call) { return magma_queue_get_cublas_handle(call.queue); }
cublasFillMode_t triangle(const Call& call) { return cublas_uplo_const(magma_uplo_const(call.uplo)); }
cublasOperation_t operation(const Call& call, char trans) {
  return cublas_trans_const(magma_trans_const(trans == 'C' && !is_complex(call.precision) ? 'T' : trans));
}
char lu_trans(const Call& call) { return call.routine == Routine::getrs ? call.trans : 'N'; }
int* pivots(const Call& call, Index member = 0) {
  return call.pivoting ? static_cast<int*>(call.pivots.base) + member * call.pivots.stride : nullptr;
}

/// A real routine reads only the first half of a complex scalar.
AnyPointer one(const Call& call) {
  alignas(16) static std::complex<float> single_one = 1;
  alignas(16) static std::complex<double> double_one = 1;
  return is_single(call.precision) ? AnyPointer{&single_one} : AnyPointer{&double_one};
}

void batched_product(const Call& call) {
  alignas(16) std::complex<double> zero = 0;
  const auto& [a, b, c] = std::tie(call.a, call.b, call.c);
  if (call.routine == Routine::gemv) {
    GABBRO_PEER(cublas, gemvBatched, blas(call), operation(call, call.trans), call.m, call.n, one(call),
                a.pointers, a.ld, b.pointers, b.ld, AnyPointer{&zero}, c.pointers, c.ld, call.count);
  } else {
    GABBRO_PEER(cublas, gemmBatched, blas(call), operation(call, call.trans), CUBLAS_OP_N, call.m, call.n,
                call.k, one(call), a.pointers, a.ld, b.pointers, b.ld, AnyPointer{&zero}, c.pointers, c.ld,
                call.count);
  }
}

void batched_trsm(const Call& call, char trans) {
  GABBRO_PEER(cublas, trsmBatched, blas(call), CUBLAS_SIDE_LEFT, triangle(call), operation(call, trans),
              CUBLAS_DIAG_NON_UNIT, call.m, call.k, one(call), call.a.pointers, call.a.ld, call.b.pointers,
              call.b.ld, call.count);
}

void batched_lu(const Call& call) {
  if (factors(call.routine))
    GABBRO_PEER(cublas, getrfBatched, blas(call), call.n, call.a.pointers, call.a.ld, pivots(call), call.info,
                call.count);
  if (call.routine == Routine::getri) {
    GABBRO_PEER(cublas, getriBatched, blas(call), call.n, call.a.pointers, call.a.ld, pivots(call),
                call.b.pointers, call.b.ld, call.info, call.count);
  } else if (call.routine != Routine::getrf) {
    int bad_argument = 0;
    GABBRO_PEER(cublas, getrsBatched, blas(call), operation(call, lu_trans(call)), call.n, call.k,
                call.a.pointers, call.a.ld, pivots(call), call.b.pointers, call.b.ld, &bad_argument,
                call.count);
  }
}

void batched_qr(const Call& call) {
  int bad_argument = 0;
  if (call.routine == Routine::geqrf) {
    GABBRO_PEER(cublas, geqrfBatched, blas(call), call.m, call.n, call.a.pointers, call.a.ld, call.c.pointers,
                &bad_argument, call.count);
  } else {
    GABBRO_PEER(cublas, gelsBatched, blas(call), CUBLAS_OP_N, call.m, call.n, call.k, call.a.pointers,
                call.a.ld, call.b.pointers, call.b.ld, &bad_argument, call.info, call.count);
  }
}

void batched_cholesky(const Call& call, bool by_trsm, int* solve_info) {
  if (factors(call.routine))
    GABBRO_PEER(cusolverDn, potrfBatched, solver(call), triangle(call), call.n, call.a.pointers, call.a.ld,
                call.info, call.count);
  if (call.routine == Routine::potrf) return;
  if (by_trsm) {
    batched_trsm(call, call.uplo == 'L' ? 'N' : 'C');
    batched_trsm(call, call.uplo == 'L' ? 'C' : 'N');
  } else {
    GABBRO_PEER(cusolverDn, potrsBatched, solver(call), triangle(call), call.n, call.k, call.a.pointers,
                call.a.ld, call.b.pointers, call.b.ld, solve_info, call.count);
  }
}

/// What cuSOLVER needs besides the call's arguments.
struct Workspace {
  explicit Workspace(const Call& call) {
    if (is_lu(call.routine)) {
      GABBRO_PEER(cusolverDn, getrf_bufferSize, solver(call), call.m, call.n, call.a.base, call.a.ld,
                  &elements);
    } else {
      GABBRO_PEER(cusolverDn, potrf_bufferSize, solver(call), triangle(call), call.n, call.a.base, call.a.ld,
                  &elements);
    }
    const std::size_t bytes = std::size_t{16} * elements;
    work = buffer.reserve(bytes + sizeof(int));
    solve_info = AnyPointer{static_cast<char*>(work) + bytes};
  }

  Buffer buffer{Memory::device};
  int elements = 0;
  AnyPointer work;
  int* solve_info = nullptr;
};

void one_member(const Call& call, Index member, const Workspace& space) {
  const auto start = [&](const Argument& batch) {
    return AnyPointer{static_cast<char*>(batch.base) + member * batch.stride * element_size(call.precision)};
  };
  const AnyPointer a = start(call.a);
  const AnyPointer b = start(call.b);
  const bool solves = !only_factors(call.routine);
  if (is_lu(call.routine)) {
    if (factors(call.routine))
      GABBRO_PEER(cusolverDn, getrf, solver(call), call.m, call.n, a, call.a.ld, space.work,
                  pivots(call, member), call.info + member);
    if (solves)
      GABBRO_PEER(cusolverDn, getrs, solver(call), operation(call, lu_trans(call)), call.n, call.k, a,
                  call.a.ld, pivots(call, member), b, call.b.ld, space.solve_info);
  } else {
    if (factors(call.routine))
      GABBRO_PEER(cusolverDn, potrf, solver(call), triangle(call), call.n, a, call.a.ld, space.work,
                  space.elements, call.info + member);
    if (solves)
      GABBRO_PEER(cusolverDn, potrs, solver(call), triangle(call), call.n, call.k, a, call.a.ld, b, call.b.ld,
                  space.solve_info);
  }
}

}  // namespace

std::vector<Contender> gpu_peers(const Call& call) {
  if (is_varying(call.form) || call.m.largest == 0 || call.n.largest == 0) return {};
  if (call.routine == Routine::trsm) return {{"cuBLAS", [=] { batched_trsm(call, call.trans); }}};
  if (is_product(call.routine)) return {{"cuBLAS", [=] { batched_product(call); }}};
  if (call.routine == Routine::gtsv || (call.routine == Routine::gels && call.m.largest < call.n.largest))
    return {};
  if (is_qr(call.routine)) return {{"cuBLAS", [=] { batched_qr(call); }, call.routine == Routine::gels}};
  const bool writes_info = factors(call.routine) || call.routine == Routine::getri;
  const bool loops = call.count <= kLongestLoop && call.routine != Routine::getri;
  const bool has_potrs = is_cholesky(call.routine) && call.k.largest == 1;
  const auto space = loops || has_potrs ? std::make_shared<Workspace>(call) : nullptr;

  std::vector<Contender> peers;
  if (is_cholesky(call.routine)) {
    peers.push_back({call.routine == Routine::potrf ? "cuSOLVER" : "cuBLAS",
                     [=] { batched_cholesky(call, true, nullptr); }, writes_info});
  } else if (call.m.largest == call.n.largest) {
    peers.push_back({"cuBLAS", [=] { batched_lu(call); }, writes_info});
  }
  if (has_potrs)
    peers.push_back({"cuSOLVER", [=] { batched_cholesky(call, false, space->solve_info); }, writes_info});
  const auto loop = [=] {
    for (Index member = 0; member < call.count; ++member) one_member(call, member, *space);
  };
  if (loops) peers.push_back({"cuSOLVER-loop", loop, writes_info});
  return peers;
}

}  // namespace gabbro::testing::batched
