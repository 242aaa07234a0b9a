// The BLAS entries. MAGMA, cuBLAS and CBLAS take the same arguments in the same order, so each entry only
// lists them, in types that know their check and their form in each library.

#include <cblas.h>

#include <functional>

#include "api/arguments.hpp"
#include "api/runtime_door.hpp"
#include "magmablas/host/openblas_turn.hpp"
#include "runtime/host_queue.hpp"

#ifdef MAGMA_HAVE_CUDA
#include "magmablas/cuda/handle_loan.hpp"
#endif

namespace gabbro {
namespace {

static_assert(sizeof(blasint) == sizeof(magma_int_t),
              "OpenBLAS has integers of another width than this build");

/// A size, a leading dimension or an increment.
struct Count {
  const char* name;
  magma_int_t value;
  bool valid;
};

/// A transposition. Of the two that are not MagmaNoTrans, a complex rank update takes only one.
struct Op {
  magma_trans_t value;
  bool valid;
};

/// A scalar factor.
template <class T>
struct Factor {
  T value;
};

/// For a rank update of T's, where S is the type of beta.
template <class T, class S>
Op update_op(magma_trans_t trans) {
  if (std::is_arithmetic_v<T> && trans == MagmaConjTrans) trans = MagmaTrans;
  return {trans, trans == MagmaNoTrans || trans == (std::is_same_v<T, S> ? MagmaTrans : MagmaConjTrans)};
}

void check_argument(int /*position*/, const auto& /*unchecked*/) {}
void check_argument(int position, Count count) {
  require(count.valid && std::in_range<int>(count.value), position, count.name, count.value);
}
void check_argument(int position, magma_int_t value) {
  require(std::in_range<int>(value), position, "a size or increment", value);
}
void check_argument(int position, Op op) { require(op.valid, position, "trans", op.value); }
void check_argument(int position, magma_trans_t trans) { require_transposition(position, trans); }
void check_argument(int position, magma_uplo_t uplo) { require_triangle(position, uplo); }
void check_argument(int position, magma_diag_t diag) { require_diagonal(position, diag); }
void check_argument(int position, magma_side_t side) { require_side(position, side); }

void check_arguments(const auto&... arguments) {
  int position = 0;
  (check_argument(++position, arguments), ...);
}

// MAGMA's options have CBLAS's values.
auto for_cblas(const auto& same) { return same; }
auto for_cblas(Count count) { return count.value; }
auto for_cblas(magma_trans_t trans) { return static_cast<CBLAS_TRANSPOSE>(trans); }
auto for_cblas(Op op) { return for_cblas(op.value); }
auto for_cblas(magma_uplo_t uplo) { return static_cast<CBLAS_UPLO>(uplo); }
auto for_cblas(magma_diag_t diag) { return static_cast<CBLAS_DIAG>(diag); }
auto for_cblas(magma_side_t side) { return static_cast<CBLAS_SIDE>(side); }
template <class T>
auto for_cblas(const Factor<T>& factor) {
  if constexpr (std::is_arithmetic_v<T>) {
    return factor.value;
  } else {
    return &factor.value;
  }
}

#ifdef MAGMA_HAVE_CUDA
#define GABBRO_CUBLAS(name) cublas##name

auto for_cublas(const auto& same) { return same; }
auto for_cublas(Count count) { return count.value; }
auto for_cublas(magma_trans_t trans) { return cublas_trans_const(trans); }
auto for_cublas(Op op) { return for_cublas(op.value); }
auto for_cublas(magma_uplo_t uplo) { return cublas_uplo_const(uplo); }
auto for_cublas(magma_diag_t diag) { return cublas_diag_const(diag); }
auto for_cublas(magma_side_t side) { return cublas_side_const(side); }
template <class T>
const T* for_cublas(const Factor<T>& factor) {
  return &factor.value;
}

/// cuBLAS's trmm has an output of its own, which here is its last two arguments again.
template <class Routine, class... Arguments>
void call_with_handle(Routine routine, cublasHandle_t handle, Arguments... arguments) {
  if constexpr (std::is_invocable_v<Routine, cublasHandle_t, Arguments...>) {
    check(routine(handle, arguments...));
  } else {
    const std::tuple list(arguments...);
    check(routine(handle, arguments..., std::get<sizeof...(Arguments) - 2>(list),
                  std::get<sizeof...(Arguments) - 1>(list)));
  }
}

/// False, having done nothing, on the host back end.
bool call_cublas(Queue& queue, auto routine, const auto&... arguments) {
  if (backend().kind() != BackendKind::kCuda) return false;
  call_with_handle(routine, cuda::HandleLoan(cuda_queue(queue)).handle(), for_cublas(arguments)...);
  return true;
}
#else
#define GABBRO_CUBLAS(name) nullptr

bool call_cublas(Queue& /*queue*/, const auto&... /*arguments*/) { return false; }
#endif

template <class Cublas, class Cblas>
struct Call {
  const char* routine;
  magma_queue_t handle;
  Cublas cublas;
  Cblas cblas;

  void enqueue(const auto&... arguments) const {
    on_queue(routine, handle, [&](Queue& queue) {
      check_arguments(arguments...);
      if (call_cublas(queue, cublas, arguments...)) return;
      host_queue(queue).enqueue([on_host = cblas, arguments...] {
        const auto turn = cpu::openblas_turn();
        if constexpr (std::is_invocable_v<Cblas, decltype(for_cblas(arguments))...>) {
          on_host(for_cblas(arguments)...);
        } else {
          on_host(CblasColMajor, for_cblas(arguments)...);
        }
      });
    });
  }

  /// Zero for no entries, and after a failure.
  template <class Result>
  Result reduce(bool has_entries, auto... arguments) const {
    std::conditional_t<std::is_integral_v<Result>, int, Result> result{};  // cuBLAS's index is an int.
    if (!has_entries) return result;
    on_queue(routine, handle, [&](Queue& queue) {
      check_arguments(arguments...);
      if (call_cublas(queue, cublas, arguments..., &result)) return;
      queue.sync();
      const auto turn = cpu::openblas_turn();
      if constexpr (!std::is_arithmetic_v<Result>) {
        cblas(arguments..., &result);
      } else {
        // CBLAS counts an index from 0.
        result = static_cast<decltype(result)>(cblas(arguments...)) + (std::is_integral_v<Result> ? 1 : 0);
      }
    });
    return result;
  }
};

template <class Cublas, class Cblas>
Call<Cublas, Cblas> make_call(const char* routine, magma_queue_t queue, Cublas cublas, Cblas cblas) {
  return {routine, queue, cublas, cblas};
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;

// clang-format off
#define SIZE(n) Count{#n, n, (n) >= 0}
#define STEP(inc) Count{#inc, inc, (inc) != 0}
#define LD(ld, rows) Count{#ld, ld, (ld) >= 1 && (ld) >= (rows)}
#define PLAIN(trans) ((trans) == MagmaNoTrans)
#define ORDER (side == MagmaLeft ? m : n)

#define RUN_AXPY(T) enqueue(n, Factor<T>{alpha}, dx, incx, dy, incy)
#define RUN_SCAL(T, S) enqueue(n, Factor<S>{alpha}, dx, incx)
#define RUN_MOVE(T, X) enqueue(n, dx, incx, dy, incy)
#define RUN_DOT(T) reduce<T>(n > 0, n, dx, incx, dy, incy)
#define RUN_SIZE(T, Result) reduce<Result>(n > 0 && incx > 0, n, dx, incx)
#define RUN_GEMV(T) \
  enqueue(trans, SIZE(m), SIZE(n), Factor<T>{alpha}, dA, LD(ldda, m), dx, STEP(incx), Factor<T>{beta}, dy, STEP(incy))
#define RUN_HEMV(T) \
  enqueue(uplo, SIZE(n), Factor<T>{alpha}, dA, LD(ldda, n), dx, STEP(incx), Factor<T>{beta}, dy, STEP(incy))
#define RUN_GER(T) enqueue(SIZE(m), SIZE(n), Factor<T>{alpha}, dx, STEP(incx), dy, STEP(incy), dA, LD(ldda, m))
#define RUN_TRMV(T) enqueue(uplo, trans, diag, SIZE(n), dA, LD(ldda, n), dx, STEP(incx))
#define RUN_GEMM(T) \
  enqueue(transA, transB, SIZE(m), SIZE(n), SIZE(k), Factor<T>{alpha}, dA, LD(ldda, PLAIN(transA) ? m : k), \
          dB, LD(lddb, PLAIN(transB) ? k : n), Factor<T>{beta}, dC, LD(lddc, m))
#define RUN_HEMM(T) \
  enqueue(side, uplo, SIZE(m), SIZE(n), Factor<T>{alpha}, dA, LD(ldda, ORDER), dB, LD(lddb, m), \
          Factor<T>{beta}, dC, LD(lddc, m))
#define RUN_HERK(T, S) \
  enqueue(uplo, update_op<T, S>(trans), SIZE(n), SIZE(k), Factor<S>{alpha}, dA, LD(ldda, PLAIN(trans) ? n : k), \
          Factor<S>{beta}, dC, LD(lddc, n))
#define RUN_HER2K(T, S) \
  enqueue(uplo, update_op<T, S>(trans), SIZE(n), SIZE(k), Factor<T>{alpha}, dA, LD(ldda, PLAIN(trans) ? n : k), \
          dB, LD(lddb, PLAIN(trans) ? n : k), Factor<S>{beta}, dC, LD(lddc, n))
#define RUN_TRMM(T) \
  enqueue(side, uplo, trans, diag, SIZE(m), SIZE(n), Factor<T>{alpha}, dA, LD(ldda, ORDER), dB, LD(lddb, m))

#define GABBRO_DEFINE_BLAS(signature, name, cublas, cblas, ...) \
  GABBRO_BLAS_##signature(name, __VA_ARGS__) { \
    return make_call(__func__, queue, GABBRO_CUBLAS(cublas), cblas_##cblas).RUN_##signature(__VA_ARGS__); }
// clang-format on
GABBRO_FOR_EACH_BLAS(GABBRO_DEFINE_BLAS)
