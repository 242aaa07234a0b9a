#include "testing/batched/calls.hpp"

#include <magma_v2.h>

#include <array>

namespace gabbro::testing::batched {
namespace {

#define GABBRO_CALL(name, ...) call_for(call.precision, GABBRO_SDCZ(magma_, name), __VA_ARGS__, call.queue)
#define GABBRO_BLAS(name, ...) \
  call_for(call.precision, GABBRO_SDCZ(magmablas_, name), __VA_ARGS__, call.queue)
#define GABBRO_HERK(prefix, form, ...)                                                       \
  call_for(call.precision, prefix##ssyrk_##form, prefix##dsyrk_##form, prefix##cherk_##form, \
           prefix##zherk_##form, __VA_ARGS__, call.queue)
#define GABBRO_ARRAY(x) call.x.pointers, call.x.ld
#define GABBRO_STRIDED(x) call.x.base, call.x.ld, call.x.stride
#define GABBRO_STRIDED_PIVOTS call.pivots.base, call.pivots.stride

/// A letter that means nothing stays a bad value, where the library's converters would pick a good one.
template <class Option>
Option option(char letter, const std::string& letters, std::initializer_list<Option> values) {
  const std::size_t at = letters.find(letter);
  return at == std::string::npos ? static_cast<Option>(letter) : values.begin()[at];
}
magma_uplo_t uplo_of(const Call& call) { return option(call.uplo, "LU", {MagmaLower, MagmaUpper}); }
magma_trans_t trans_of(char letter) {
  return option(letter, "NTC", {MagmaNoTrans, MagmaTrans, MagmaConjTrans});
}

int getrf(const Call& call) {
  const Sizes m = call.m;
  const Sizes n = call.n;
  if (!call.pivoting) {
    if (call.form == Form::batched)
      return GABBRO_CALL(getrf_nopiv_batched, m, n, GABBRO_ARRAY(a), call.info, call.count);
    if (call.form == Form::strided)
      return GABBRO_CALL(getrf_nopiv_batched_strided, m, n, GABBRO_STRIDED(a), call.info, call.count);
    return GABBRO_CALL(getrf_nopiv_vbatched, m, n, GABBRO_ARRAY(a), call.info, call.count);
  }
  const AnyPointer pivots = call.pivots.pointers;
  if (call.form == Form::batched)
    return GABBRO_CALL(getrf_batched, m, n, GABBRO_ARRAY(a), pivots, call.info, call.count);
  if (call.form == Form::strided)
    return GABBRO_CALL(getrf_batched_strided, m, n, GABBRO_STRIDED(a), GABBRO_STRIDED_PIVOTS, call.info,
                       call.count);
  if (call.form == Form::vbatched)
    return GABBRO_CALL(getrf_vbatched, m, n, GABBRO_ARRAY(a), pivots, call.info, call.count);
  int work_bytes = 0;
  return GABBRO_CALL(getrf_vbatched_max_nocheck_work, m, n, m, n, std::min(m.largest, n.largest),
                     Index{m.largest} * n.largest, GABBRO_ARRAY(a), pivots, call.info, nullptr, &work_bytes,
                     call.count);
}

int getrs(const Call& call) {
  const magma_trans_t trans = trans_of(call.trans);
  const Sizes n = call.n;
  const Sizes k = call.k;
  if (!call.pivoting) {
    if (call.form == Form::batched)
      return GABBRO_CALL(getrs_nopiv_batched, trans, n, k, GABBRO_ARRAY(a), GABBRO_ARRAY(b), call.info,
                         call.count);
    return GABBRO_CALL(getrs_nopiv_batched_strided, trans, n, k, GABBRO_STRIDED(a), GABBRO_STRIDED(b),
                       call.count);
  }
  const AnyPointer pivots = call.pivots.pointers;
  if (call.form == Form::batched)
    return GABBRO_CALL(getrs_batched, trans, n, k, GABBRO_ARRAY(a), pivots, GABBRO_ARRAY(b), call.count);
  if (call.form == Form::strided)
    return GABBRO_CALL(getrs_batched_strided, trans, n, k, GABBRO_STRIDED(a), GABBRO_STRIDED_PIVOTS,
                       GABBRO_STRIDED(b), call.count);
  if (call.form == Form::vbatched)
    return GABBRO_CALL(getrs_vbatched, trans, n, k, GABBRO_ARRAY(a), pivots, GABBRO_ARRAY(b), call.count);
  return GABBRO_CALL(getrs_vbatched_max_nocheck, trans, n, k, GABBRO_ARRAY(a), pivots, GABBRO_ARRAY(b),
                     call.count, n, k);
}

int gesv(const Call& call) {
  const Sizes n = call.n;
  const Sizes k = call.k;
  if (!call.pivoting) {
    if (call.form == Form::batched)
      return GABBRO_CALL(gesv_nopiv_batched, n, k, GABBRO_ARRAY(a), GABBRO_ARRAY(b), call.info, call.count);
    return GABBRO_CALL(gesv_nopiv_batched_strided, n, k, GABBRO_STRIDED(a), GABBRO_STRIDED(b), call.info,
                       call.count);
  }
  const AnyPointer pivots = call.pivots.pointers;
  if (call.form == Form::batched)
    return GABBRO_CALL(gesv_batched, n, k, GABBRO_ARRAY(a), pivots, GABBRO_ARRAY(b), call.info, call.count);
  if (call.form == Form::strided)
    return GABBRO_CALL(gesv_batched_strided, n, k, GABBRO_STRIDED(a), GABBRO_STRIDED_PIVOTS,
                       GABBRO_STRIDED(b), call.info, call.count);
  if (call.form == Form::vbatched)
    return GABBRO_CALL(gesv_vbatched, n, k, GABBRO_ARRAY(a), pivots, GABBRO_ARRAY(b), call.info, call.count);
  return GABBRO_CALL(gesv_vbatched_max_nocheck, n, k, GABBRO_ARRAY(a), pivots, GABBRO_ARRAY(b), call.info,
                     call.count, n, k);
}

int getri(const Call& call) {
  if (call.form == Form::batched)
    return GABBRO_CALL(getri_outofplace_batched, call.n, GABBRO_ARRAY(a), call.pivots.pointers,
                       GABBRO_ARRAY(b), call.info, call.count);
  return GABBRO_CALL(getri_outofplace_batched_strided, call.n, GABBRO_STRIDED(a), GABBRO_STRIDED_PIVOTS,
                     GABBRO_STRIDED(b), call.info, call.count);
}

int potrf(const Call& call) {
  const magma_uplo_t uplo = uplo_of(call);
  const Sizes n = call.n;
  if (call.form == Form::batched)
    return GABBRO_CALL(potrf_batched, uplo, n, GABBRO_ARRAY(a), call.info, call.count);
  if (call.form == Form::strided)
    return GABBRO_CALL(potrf_batched_strided, uplo, n, GABBRO_STRIDED(a), call.info, call.count);
  if (call.form == Form::vbatched)
    return GABBRO_CALL(potrf_vbatched, uplo, n, GABBRO_ARRAY(a), call.info, call.count);
  return GABBRO_CALL(potrf_vbatched_max_nocheck, uplo, n, GABBRO_ARRAY(a), call.info, call.count, n);
}

int potrs(const Call& call) {
  const magma_uplo_t uplo = uplo_of(call);
  const Sizes n = call.n;
  const Sizes k = call.k;
  if (call.form == Form::batched)
    return GABBRO_CALL(potrs_batched, uplo, n, k, GABBRO_ARRAY(a), GABBRO_ARRAY(b), call.count);
  if (call.form == Form::strided)
    return GABBRO_CALL(potrs_batched_strided, uplo, n, k, GABBRO_STRIDED(a), GABBRO_STRIDED(b), call.count);
  if (call.form == Form::vbatched)
    return GABBRO_CALL(potrs_vbatched, uplo, n, k, GABBRO_ARRAY(a), GABBRO_ARRAY(b), call.count);
  return GABBRO_CALL(potrs_vbatched_max_nocheck, uplo, n, k, GABBRO_ARRAY(a), GABBRO_ARRAY(b), call.count, n,
                     k);
}

int posv(const Call& call) {
  const magma_uplo_t uplo = uplo_of(call);
  const Sizes n = call.n;
  const Sizes k = call.k;
  if (call.form == Form::batched)
    return GABBRO_CALL(posv_batched, uplo, n, k, GABBRO_ARRAY(a), GABBRO_ARRAY(b), call.info, call.count);
  if (call.form == Form::strided)
    return GABBRO_CALL(posv_batched_strided, uplo, n, k, GABBRO_STRIDED(a), GABBRO_STRIDED(b), call.info,
                       call.count);
  if (call.form == Form::vbatched)
    return GABBRO_CALL(posv_vbatched, uplo, n, k, GABBRO_ARRAY(a), GABBRO_ARRAY(b), call.info, call.count);
  return GABBRO_CALL(posv_vbatched_max_nocheck, uplo, n, k, GABBRO_ARRAY(a), GABBRO_ARRAY(b), call.info,
                     call.count, n, k);
}

int geqrf(const Call& call) {
  if (call.form == Form::batched)
    return GABBRO_CALL(geqrf_batched, call.m, call.n, GABBRO_ARRAY(a), call.c.pointers, call.info,
                       call.count);
  return GABBRO_CALL(geqrf_batched_strided, call.m, call.n, GABBRO_STRIDED(a), call.c.base, call.c.stride,
                     call.info, call.count);
}

int gels(const Call& call) {
  if (call.form == Form::batched)
    return GABBRO_CALL(gels_batched, MagmaNoTrans, call.m, call.n, call.k, GABBRO_ARRAY(a), GABBRO_ARRAY(b),
                       call.info, call.count);
  return GABBRO_CALL(gels_batched_strided, MagmaNoTrans, call.m, call.n, call.k, GABBRO_STRIDED(a),
                     GABBRO_STRIDED(b), call.info, call.count);
}

int gtsv(const Call& call) {
  if (call.form == Form::batched)
    return GABBRO_CALL(gtsv_batched, call.n, call.k, call.below.pointers, call.c.pointers,
                       call.above.pointers, GABBRO_ARRAY(b), call.info, call.count);
  return GABBRO_CALL(gtsv_batched_strided, call.n, call.k, call.below.base, call.c.base, call.above.base,
                     call.c.stride, GABBRO_STRIDED(b), call.info, call.count);
}

void trsm(const Call& call) {
#define GABBRO_OPTIONS                                                                   \
  option(call.side, "LR", {MagmaLeft, MagmaRight}), uplo_of(call), trans_of(call.trans), \
      option(call.diag, "NU", {MagmaNonUnit, MagmaUnit})
#define GABBRO_OPERANDS(FORM) call.m, call.n, AnyScalar{call.alpha}, FORM(a), FORM(b), call.count
  switch (call.form) {
    case Form::batched:
      return GABBRO_BLAS(trsm_batched, GABBRO_OPTIONS, GABBRO_OPERANDS(GABBRO_ARRAY));
    case Form::strided:
      return GABBRO_BLAS(trsm_batched_strided, GABBRO_OPTIONS, GABBRO_OPERANDS(GABBRO_STRIDED));
    case Form::vbatched:
      return GABBRO_BLAS(trsm_vbatched, GABBRO_OPTIONS, GABBRO_OPERANDS(GABBRO_ARRAY));
    case Form::max:
      return GABBRO_BLAS(trsm_vbatched_max, GABBRO_OPTIONS, call.m, call.n, GABBRO_OPERANDS(GABBRO_ARRAY));
    case Form::nocheck:
      return GABBRO_BLAS(trsm_vbatched_max_nocheck, GABBRO_OPTIONS, call.m, call.n,
                         GABBRO_OPERANDS(GABBRO_ARRAY));
  }
#undef GABBRO_OPERANDS
}

void gemm(const Call& call) {
#define GABBRO_OPERANDS(FORM)                                                                           \
  trans_of(call.trans), trans_of(call.trans_b), call.m, call.n, call.k, AnyScalar{call.alpha}, FORM(a), \
      FORM(b), AnyScalar{call.beta}, FORM(c)
  if (call.short_prefix) return GABBRO_CALL(gemm_batched, GABBRO_OPERANDS(GABBRO_ARRAY), call.count);
  switch (call.form) {
    case Form::batched:
      return GABBRO_BLAS(gemm_batched, GABBRO_OPERANDS(GABBRO_ARRAY), call.count);
    case Form::strided:
      return GABBRO_BLAS(gemm_batched_strided, GABBRO_OPERANDS(GABBRO_STRIDED), call.count);
    case Form::vbatched:
      return GABBRO_BLAS(gemm_vbatched, GABBRO_OPERANDS(GABBRO_ARRAY), call.count);
    case Form::max:
      return GABBRO_BLAS(gemm_vbatched_max, GABBRO_OPERANDS(GABBRO_ARRAY), call.m, call.n, call.k,
                         call.count);
    case Form::nocheck:
      return GABBRO_BLAS(gemm_vbatched_max_nocheck, GABBRO_OPERANDS(GABBRO_ARRAY), call.m, call.n, call.k,
                         call.count);
  }
#undef GABBRO_OPERANDS
}

void gemv(const Call& call) {
#define GABBRO_OPERANDS(FORM)                                                                          \
  trans_of(call.trans), call.m, call.n, AnyScalar{call.alpha}, FORM(a), FORM(b), AnyScalar{call.beta}, \
      FORM(c), call.count
  switch (call.form) {
    case Form::batched:
      return GABBRO_BLAS(gemv_batched, GABBRO_OPERANDS(GABBRO_ARRAY));
    case Form::strided:
      return GABBRO_BLAS(gemv_batched_strided, GABBRO_OPERANDS(GABBRO_STRIDED));
    case Form::vbatched:
      return GABBRO_BLAS(gemv_vbatched, GABBRO_OPERANDS(GABBRO_ARRAY));
    case Form::max:
      return GABBRO_BLAS(gemv_vbatched_max, GABBRO_OPERANDS(GABBRO_ARRAY), call.m, call.n);
    case Form::nocheck:
      return GABBRO_BLAS(gemv_vbatched_max_nocheck, GABBRO_OPERANDS(GABBRO_ARRAY), call.m, call.n);
  }
#undef GABBRO_OPERANDS
}

void herk(const Call& call) {
#define GABBRO_OPERANDS                                                                        \
  uplo_of(call), trans_of(call.trans), call.n, call.k, AnyScalar{call.alpha}, GABBRO_ARRAY(a), \
      AnyScalar{call.beta}, GABBRO_ARRAY(c), call.count
  if (call.short_prefix) return GABBRO_HERK(magma_, batched, GABBRO_OPERANDS);
  if (call.form == Form::batched) return GABBRO_HERK(magmablas_, batched, GABBRO_OPERANDS);
  if (call.form == Form::vbatched) return GABBRO_HERK(magmablas_, vbatched, GABBRO_OPERANDS);
  if (call.form == Form::max) return GABBRO_HERK(magmablas_, vbatched_max, GABBRO_OPERANDS, call.n, call.k);
  GABBRO_HERK(magmablas_, vbatched_max_nocheck, GABBRO_OPERANDS, call.n, call.k);
}

}  // namespace

bool Variant::exists() const {
  using enum Routine;
  if (short_prefix) return form == Form::batched && pivoting && (routine == gemm || routine == herk);
  if (!pivoting) return routine == getrf ? form <= Form::vbatched : routine < getri && !is_varying(form);
  if (routine == getri || is_qr(routine) || routine == gtsv) return !is_varying(form);
  return form == Form::max ? routine >= trsm : form != Form::strided || routine != herk;
}

std::string Variant::name() const {
  constexpr std::array kRoutines{"getrf", "getrs", "gesv", "getri", "potrf", "potrs", "posv",
                                 "geqrf", "gels",  "gtsv", "trsm",  "gemm",  "gemv",  "herk"};
  constexpr std::array kForms{"_batched", "_batched_strided", "_vbatched", "_vbatched_max",
                              "_vbatched_max_nocheck"};
  return kRoutines.at(static_cast<int>(routine)) + std::string(pivoting ? "" : "_nopiv") +
         kForms.at(static_cast<int>(form));
}

std::string Variant::letters() const {
  if (is_cholesky(routine)) return {uplo};
  if (routine == Routine::getrs || routine == Routine::gemv) return {trans};
  if (routine == Routine::trsm) return {side, uplo, trans, diag};
  if (routine == Routine::gemm) return {trans, trans_b};
  return routine == Routine::herk ? std::string{uplo, trans} : "";
}

int invoke(const Call& call) {
  constexpr std::array kSolvers{getrf, getrs, gesv, getri, potrf, potrs, posv, geqrf, gels, gtsv};
  constexpr std::array kBlas{trsm, gemm, gemv, herk};
  const auto index = static_cast<std::size_t>(call.routine);
  if (index < kSolvers.size()) return kSolvers.at(index)(call);
  kBlas.at(index - kSolvers.size())(call);
  return 0;
}

}  // namespace gabbro::testing::batched
