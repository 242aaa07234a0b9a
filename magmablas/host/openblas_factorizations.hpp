#pragma once

// OpenBLAS's own LAPACK routines. Their symbols alone would lead to whatever the process has first, which may
// be libgabbro_lapack.so, and so back here. Each returns LAPACK's info.

#include <cblas.h>
#include <dlfcn.h>
#include <lapacke.h>

#include <optional>
#include <span>

#include "core/error.hpp"
#include "core/loaded_modules.hpp"
#include "core/view.hpp"
#include "magmablas/host/blas.hpp"
#include "magmablas/host/openblas_turn.hpp"

namespace gabbro::cpu {

/// `linked` serves if OpenBLAS is linked statically.
inline void* find_in_openblas(const char* name, void* linked) {
  const std::optional<LoadedModule> openblas = module_at(reinterpret_cast<void*>(&openblas_get_config));
  void* const library = dlopen(openblas.value().path, RTLD_LAZY | RTLD_NOLOAD);
  void* const found = dlsym(library, name);
  return found != nullptr ? found : linked;
}

/// Calls a routine whose arguments are `info` and those given, all addresses. The lengths of up to two
/// letters follow them.
#define GABBRO_CALL_REAL_OR_COMPLEX(real, complex, ...)                                                  \
  [](auto... arguments) {                                                                                \
    static void* const routine = find_in_openblas(                                                       \
        by_precision<T>("s" #real "_", "d" #real "_", "c" #complex "_", "z" #complex "_"),               \
        reinterpret_cast<void*>(by_precision<T>(s##real##_, d##real##_, c##complex##_, z##complex##_))); \
    const auto turn = openblas_turn();                                                                   \
    lapack_int info = 0;                                                                                 \
    reinterpret_cast<void (*)(decltype(arguments)..., lapack_int*, std::size_t, std::size_t)>(routine)(  \
        arguments..., &info, 1, 1);                                                                      \
    return Index{info};                                                                                  \
  }(__VA_ARGS__)
#define GABBRO_CALL_OPENBLAS(stem, ...) GABBRO_CALL_REAL_OR_COMPLEX(stem, stem, __VA_ARGS__)

inline const char* letter(Triangle triangle) { return triangle == Triangle::kLower ? "L" : "U"; }

inline bool is_over_before_threads_wake(Index rows, Index cols, Index depth) {
  constexpr Index kSharedVolume = Index{320} * 320 * 320;
  return rows * cols < kSharedVolume / std::max<Index>(depth, 1);
}

/// Keeps OpenBLAS on the calling thread if it would wake the others, from `threaded_entries` on, for a job
/// that is over sooner.
class SerialIfSmall {
 public:
  SerialIfSmall(Index rows, Index cols, Index depth, Index threaded_entries = Index{48} * 48) {
    if (rows * cols >= threaded_entries && is_over_before_threads_wake(rows, cols, depth)) serial_.emplace();
  }

 private:
  std::optional<SerialBlas> serial_;
};

template <Scalar T>
Index openblas_getrf(MatrixView<T> A, std::span<lapack_int> pivots) {
  const lapack_int m = narrow(A.rows()), n = narrow(A.cols()), ld = narrow(A.ld());
  return GABBRO_CALL_OPENBLAS(getrf, &m, &n, A.data(), &ld, pivots.data());
}

template <Scalar T>
Index openblas_potrf(Triangle triangle, MatrixView<T> A) {
  const lapack_int n = narrow(A.rows()), ld = narrow(A.ld());
  return GABBRO_CALL_OPENBLAS(potrf, letter(triangle), &n, A.data(), &ld);
}

}  // namespace gabbro::cpu
