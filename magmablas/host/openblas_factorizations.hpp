#pragma once

// OpenBLAS's own LAPACK routines. Their symbols alone would lead to whatever the process has first, which may
// be libgabbro_lapack.so, and so back here. Each returns LAPACK's info.

#include <cblas.h>
#include <dlfcn.h>
#include <lapacke.h>

#include <span>
#include <string>

#include "core/error.hpp"
#include "core/view.hpp"
#include "magmablas/host/openblas_turn.hpp"

namespace gabbro::cpu {

/// `linked` serves if OpenBLAS is linked statically.
template <Scalar T>
void* find_in_openblas(const std::string& stem, void* linked) {
  Dl_info openblas{};
  dladdr(reinterpret_cast<void*>(&openblas_get_config), &openblas);
  void* const library = dlopen(openblas.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* const found = dlsym(library, (by_precision<T>('s', 'd', 'c', 'z') + stem + '_').c_str());
  return found != nullptr ? found : linked;
}

/// Calls a routine whose arguments are `info` and those given, all addresses. A length for a letter follows
/// them.
#define GABBRO_CALL_OPENBLAS(stem, ...)                                                                   \
  [](auto... arguments) {                                                                                 \
    static void* const routine = find_in_openblas<T>(                                                     \
        #stem, reinterpret_cast<void*>(by_precision<T>(s##stem##_, d##stem##_, c##stem##_, z##stem##_))); \
    const auto turn = openblas_turn();                                                                    \
    lapack_int info = 0;                                                                                  \
    reinterpret_cast<void (*)(decltype(arguments)..., lapack_int*, std::size_t)>(routine)(arguments...,   \
                                                                                          &info, 1);      \
    return Index{info};                                                                                   \
  }(__VA_ARGS__)

template <Scalar T>
Index openblas_getrf(MatrixView<T> A, std::span<lapack_int> pivots) {
  const lapack_int m = narrow(A.rows()), n = narrow(A.cols()), ld = narrow(A.ld());
  return GABBRO_CALL_OPENBLAS(getrf, &m, &n, A.data(), &ld, pivots.data());
}

template <Scalar T>
Index openblas_potrf(Triangle triangle, MatrixView<T> A) {
  const lapack_int n = narrow(A.rows()), ld = narrow(A.ld());
  return GABBRO_CALL_OPENBLAS(potrf, triangle == Triangle::kLower ? "L" : "U", &n, A.data(), &ld);
}

template <Scalar T>
Index openblas_geqrf(MatrixView<T> A, std::span<T> tau, std::span<T> work) {
  const lapack_int m = narrow(A.rows()), n = narrow(A.cols()), ld = narrow(A.ld()),
                   lwork = narrow(std::ssize(work));
  return GABBRO_CALL_OPENBLAS(geqrf, &m, &n, A.data(), &ld, tau.data(), work.data(), &lwork);
}

}  // namespace gabbro::cpu
