// Conversions between the interface's options and LAPACK's letters and words.

#include "api/converters.hpp"

#include <magma_v2.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <string_view>

namespace gabbro {
namespace {

struct Option {
  int value;
  std::string_view kind;
  const char* word;       ///< Starts with LAPACK's letter.
  char other_letter = 0;  ///< One that LAPACK also accepts.
};

/// The first option of a kind is the one that an unknown letter gives.
constexpr Option kOptions[] = {
    {MagmaFalse, "bool", "No"},
    {MagmaTrue, "bool", "Yes"},
    {MagmaRowMajor, "order", "Row"},
    {MagmaColMajor, "order", "Column"},
    {MagmaNoTrans, "trans", "No transpose"},
    {MagmaTrans, "trans", "Transpose"},
    {MagmaConjTrans, "trans", "Conjugate transpose"},
    {MagmaFull, "uplo", "General"},
    {MagmaUpper, "uplo", "Upper"},
    {MagmaLower, "uplo", "Lower"},
    {MagmaHessenberg, "shape", "Hessenberg"},
    {MagmaNonUnit, "diag", "Non-unit"},
    {MagmaUnit, "diag", "Unit"},
    {MagmaLeft, "side", "Left"},
    {MagmaRight, "side", "Right"},
    {MagmaBothSides, "side", "Both"},
    {MagmaOneNorm, "norm", "1 norm", 'O'},
    {MagmaTwoNorm, "norm", "2 norm"},
    {MagmaFrobeniusNorm, "norm", "Frobenius norm", 'E'},
    {MagmaInfNorm, "norm", "Infinity norm"},
    {MagmaMaxNorm, "norm", "Maximum norm"},
    {MagmaDistUniform, "dist", "Uniform"},
    {MagmaDistSymmetric, "dist", "Symmetric"},
    {MagmaDistNormal, "dist", "Normal"},
    {MagmaHermGeev, "sym", "Hermitian"},
    {MagmaHermPoev, "sym", "Positive semidefinite"},
    {MagmaNonsymPosv, "sym", "Nonsymmetric"},
    {MagmaSymPosv, "sym", "Symmetric"},
    {MagmaNoPacking, "pack", "No packing"},
    {MagmaPackSubdiag, "pack", "Upper triangle"},
    {MagmaPackSupdiag, "pack", "Lower triangle"},
    {MagmaPackColumn, "pack", "Columns"},
    {MagmaPackRow, "pack", "Rows"},
    {MagmaPackLowerBand, "pack", "B (lower band)"},
    {MagmaPackUpeprBand, "pack", "Q (upper band)"},
    {MagmaPackAll, "pack", "Z (whole band)"},
    {MagmaNoVec, "vec", "No vectors"},
    {MagmaVec, "vec", "Vectors"},
    {MagmaIVec, "vec", "Identity"},
    {MagmaAllVec, "vec", "All"},
    {MagmaSomeVec, "vec", "Some"},
    {MagmaOverwriteVec, "vec", "Overwrite"},
    {MagmaRangeAll, "range", "All"},
    {MagmaRangeV, "range", "Values"},
    {MagmaRangeI, "range", "Indices"},
    {MagmaQ, "vect", "Q"},
    {MagmaP, "vect", "P"},
    {MagmaForward, "direct", "Forward"},
    {MagmaBackward, "direct", "Backward"},
    {MagmaColumnwise, "storev", "Columnwise"},
    {MagmaRowwise, "storev", "Rowwise"},
};

int from_letter(const char* kind, char letter) {
  if (const std::optional<int> known = find_option(kind, letter)) return *known;
  const Option& first = *std::ranges::find(kOptions, std::string_view(kind), &Option::kind);
  std::fprintf(stderr, "gabbro: magma_%s_const: unknown letter '%c', taken as '%c'\n", kind,
               std::isprint(static_cast<unsigned char>(letter)) != 0 ? letter : '?', first.word[0]);
  return first.value;
}

}  // namespace

std::optional<int> find_option(std::string_view kind, char letter) {
  const int capital = std::toupper(static_cast<unsigned char>(letter));
  for (const Option& option : kOptions) {
    const bool matches = capital == option.word[0] || (capital != 0 && capital == option.other_letter);
    if (matches && option.kind == kind) return option.value;
  }
  if (kind == "uplo") return MagmaFull;  // To LAPACK, any letter but U and L means the whole matrix.
  return std::nullopt;
}

}  // namespace gabbro

const char* lapack_const_str(int option) {
  for (const auto& known : gabbro::kOptions) {
    if (known.value == option) return known.word;
  }
  return "";
}

#define GABBRO_DEFINE_CONVERTERS(kind)                                        \
  magma_##kind##_t magma_##kind##_const(char letter) {                        \
    return static_cast<magma_##kind##_t>(gabbro::from_letter(#kind, letter)); \
  }                                                                           \
  const char* lapack_##kind##_const(magma_##kind##_t option) { return lapack_const_str(option); }

GABBRO_FOR_EACH_OPTION(GABBRO_DEFINE_CONVERTERS)

#ifdef MAGMA_HAVE_CUDA

cublasOperation_t cublas_trans_const(magma_trans_t trans) {
  if (trans == MagmaConjTrans) return CUBLAS_OP_C;
  return trans == MagmaTrans ? CUBLAS_OP_T : CUBLAS_OP_N;
}

cublasFillMode_t cublas_uplo_const(magma_uplo_t uplo) {
  if (uplo == MagmaUpper) return CUBLAS_FILL_MODE_UPPER;
  return uplo == MagmaLower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_FULL;
}

cublasDiagType_t cublas_diag_const(magma_diag_t diag) {
  return diag == MagmaUnit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

cublasSideMode_t cublas_side_const(magma_side_t side) {
  return side == MagmaRight ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT;
}

#endif
