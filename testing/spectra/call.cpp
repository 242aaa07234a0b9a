#include "testing/spectra/call.hpp"

#include <magma_v2.h>

namespace gabbro::testing::spectra {
namespace {

/// A letter that the interface lacks gives a value that it rejects.
magma_vec_t job_of(char letter, bool is_svd) {
  if (letter == 'N') return MagmaNoVec;
  if (letter == 'O') return is_svd ? MagmaOverwriteVec : MagmaVec;
  return letter == 'A' ? MagmaAllVec : letter == 'S' ? MagmaSomeVec : MagmaBacktransVec;
}

}  // namespace

#define GABBRO_SYHE(suffix) magma_ssy##suffix, magma_dsy##suffix, magma_che##suffix, magma_zhe##suffix

int invoke(const Call& c) {
  const magma_vec_t left = job_of(c.left, c.is_svd());
  const magma_vec_t right = job_of(c.right, c.is_svd());
  const magma_uplo_t uplo = c.uplo == 'L' ? MagmaLower : c.uplo == 'U' ? MagmaUpper : MagmaFull;
  const auto run = [&](auto... arguments) {
    return call_for(c.precision, arguments..., c.info, c.count, c.queue);
  };
  if (c.routine == Routine::heev) {
    return c.strided ? run(GABBRO_SYHE(ev_batched_strided), left, uplo, c.n, c.a.base, c.a.ld, c.a.stride,
                           c.w.base, c.w.stride)
                     : run(GABBRO_SYHE(ev_batched), left, uplo, c.n, c.a.pointers, c.a.ld, c.w.pointers);
  }
  if (c.routine == Routine::hegv) {
    return c.strided ? run(GABBRO_SYHE(gv_batched_strided), c.type, left, uplo, c.n, c.a.base, c.a.ld,
                           c.a.stride, c.b.base, c.b.ld, c.b.stride, c.w.base, c.w.stride)
                     : run(GABBRO_SYHE(gv_batched), c.type, left, uplo, c.n, c.a.pointers, c.a.ld,
                           c.b.pointers, c.b.ld, c.w.pointers);
  }
  return c.strided ? run(GABBRO_SDCZ(magma_, gesvd_batched_strided), left, right, c.m, c.n, c.a.base, c.a.ld,
                         c.a.stride, c.w.base, c.w.stride, c.u.base, c.u.ld, c.u.stride, c.vt.base, c.vt.ld,
                         c.vt.stride)
                   : run(GABBRO_SDCZ(magma_, gesvd_batched), left, right, c.m, c.n, c.a.pointers, c.a.ld,
                         c.w.pointers, c.u.pointers, c.u.ld, c.vt.pointers, c.vt.ld);
}

}  // namespace gabbro::testing::spectra
