/// The options of the interface, and their conversions to and from LAPACK's letters.
#ifndef GABBRO_OPTIONS_H
#define GABBRO_OPTIONS_H

#include "platform.h"

typedef enum GABBRO_ANY_INT { MagmaFalse = 0, MagmaTrue = 1 } magma_bool_t;

typedef enum GABBRO_ANY_INT { MagmaRowMajor = 101, MagmaColMajor = 102 } magma_order_t;

typedef enum GABBRO_ANY_INT {
  MagmaNoTrans = 111,
  MagmaTrans = 112,
  MagmaConjTrans = 113,
  Magma_ConjTrans = 113
} magma_trans_t;

typedef enum GABBRO_ANY_INT {
  MagmaUpper = 121,
  MagmaLower = 122,
  MagmaFull = 123,
  MagmaHessenberg = 124
} magma_uplo_t;
typedef magma_uplo_t magma_type_t;

typedef enum GABBRO_ANY_INT { MagmaNonUnit = 131, MagmaUnit = 132 } magma_diag_t;

typedef enum GABBRO_ANY_INT { MagmaLeft = 141, MagmaRight = 142, MagmaBothSides = 143 } magma_side_t;

typedef enum GABBRO_ANY_INT {
  MagmaOneNorm = 171,
  MagmaRealOneNorm = 172,
  MagmaTwoNorm = 173,
  MagmaFrobeniusNorm = 174,
  MagmaInfNorm = 175,
  MagmaRealInfNorm = 176,
  MagmaMaxNorm = 177,
  MagmaRealMaxNorm = 178
} magma_norm_t;

typedef enum GABBRO_ANY_INT {
  MagmaDistUniform = 201,
  MagmaDistSymmetric = 202,
  MagmaDistNormal = 203
} magma_dist_t;

typedef enum GABBRO_ANY_INT {
  MagmaHermGeev = 241,
  MagmaHermPoev = 242,
  MagmaNonsymPosv = 243,
  MagmaSymPosv = 244
} magma_sym_t;

typedef enum GABBRO_ANY_INT {
  MagmaNoPacking = 291,
  MagmaPackSubdiag = 292,
  MagmaPackSupdiag = 293,
  MagmaPackColumn = 294,
  MagmaPackRow = 295,
  MagmaPackLowerBand = 296,
  MagmaPackUpeprBand = 297,
  MagmaPackAll = 298
} magma_pack_t;

typedef enum GABBRO_ANY_INT {
  MagmaNoVec = 301,
  MagmaVec = 302,
  MagmaIVec = 303,
  MagmaAllVec = 304,
  MagmaSomeVec = 305,
  MagmaOverwriteVec = 306,
  MagmaBacktransVec = 307
} magma_vec_t;

typedef enum GABBRO_ANY_INT { MagmaRangeAll = 311, MagmaRangeV = 312, MagmaRangeI = 313 } magma_range_t;

typedef enum GABBRO_ANY_INT { MagmaQ = 322, MagmaP = 323 } magma_vect_t;

typedef enum GABBRO_ANY_INT { MagmaForward = 391, MagmaBackward = 392 } magma_direct_t;

typedef enum GABBRO_ANY_INT { MagmaColumnwise = 401, MagmaRowwise = 402 } magma_storev_t;

/// Where a factorisation's panels go: all on the CPU, or all on the device.
typedef enum GABBRO_ANY_INT { MagmaHybrid = 701, MagmaNative = 702 } magma_mode_t;

typedef enum GABBRO_ANY_INT { MagmaAscending = 751, MagmaDescending = 752 } magma_sort_t;

typedef enum GABBRO_ANY_INT {
  Magma_PREC_SS = 900,
  Magma_PREC_SST = 901,
  Magma_PREC_HS = 902,
  Magma_PREC_HST = 903,
  Magma_PREC_SH = 904,
  Magma_PREC_SHT = 905,
  Magma_PREC_XHS_H = 910,
  Magma_PREC_XHS_HTC = 911,
  Magma_PREC_XHS_161616 = 912,
  Magma_PREC_XHS_161616TC = 913,
  Magma_PREC_XHS_161632TC = 914,
  Magma_PREC_XSH_S = 915,
  Magma_PREC_XSH_STC = 916,
  Magma_PREC_XSH_163232TC = 917,
  Magma_PREC_XSH_323232TC = 918,
  Magma_PREC_HD = 930,
  Magma_REFINE_IRSTRS = 920,
  Magma_REFINE_IRDTRS = 921,
  Magma_REFINE_IRGMSTRS = 922,
  Magma_REFINE_IRGMDTRS = 923,
  Magma_REFINE_GMSTRS = 924,
  Magma_REFINE_GMDTRS = 925,
  Magma_REFINE_GMGMSTRS = 926,
  Magma_REFINE_GMGMDTRS = 927
} magma_refinement_t;

typedef enum GABBRO_ANY_INT {
  Magma_MP_BASE_SS = 950,
  Magma_MP_BASE_DD = 951,
  Magma_MP_BASE_XHS = 952,
  Magma_MP_BASE_XSH = 953,
  Magma_MP_BASE_XHD = 954,
  Magma_MP_BASE_XDH = 955,
  Magma_MP_ENABLE_DFLT_MATH = 960,
  Magma_MP_ENABLE_TC_MATH = 961,
  Magma_MP_SGEMM = 962,
  Magma_MP_HGEMM = 963,
  Magma_MP_GEMEX_I32_O32_C32 = 964,
  Magma_MP_GEMEX_I16_O32_C32 = 965,
  Magma_MP_GEMEX_I16_O16_C32 = 966,
  Magma_MP_GEMEX_I16_O16_C16 = 967,
  Magma_MP_TC_SGEMM = 968,
  Magma_MP_TC_HGEMM = 969,
  Magma_MP_TC_GEMEX_I32_O32_C32 = 970,
  Magma_MP_TC_GEMEX_I16_O32_C32 = 971,
  Magma_MP_TC_GEMEX_I16_O16_C32 = 972,
  Magma_MP_TC_GEMEX_I16_O16_C16 = 973
} magma_mp_type_t;

// Strings for Fortran BLAS and LAPACK, which read the first letter.
#define MagmaRowMajorStr "Row"
#define MagmaColMajorStr "Col"
#define MagmaNoTransStr "NoTrans"
#define MagmaTransStr "Trans"
#define MagmaConjTransStr "ConjTrans"
#define Magma_ConjTransStr "ConjTrans"
#define MagmaUpperStr "Upper"
#define MagmaLowerStr "Lower"
#define MagmaFullStr "General"
#define MagmaNonUnitStr "NonUnit"
#define MagmaUnitStr "Unit"
#define MagmaLeftStr "Left"
#define MagmaRightStr "Right"
#define MagmaBothSidesStr "Both"
#define MagmaOneNormStr "1"
#define MagmaTwoNormStr "2"
#define MagmaFrobeniusNormStr "Fro"
#define MagmaInfNormStr "Inf"
#define MagmaMaxNormStr "Max"
#define MagmaForwardStr "Forward"
#define MagmaBackwardStr "Backward"
#define MagmaColumnwiseStr "Columnwise"
#define MagmaRowwiseStr "Rowwise"
#define MagmaNoVecStr "NoVec"
#define MagmaVecStr "Vec"
#define MagmaIVecStr "IVec"
#define MagmaAllVecStr "All"
#define MagmaSomeVecStr "Some"
#define MagmaOverwriteVecStr "Overwrite"

/// Expands X(kind) for each type magma_KIND_t that has LAPACK letters.
// clang-format off
#define GABBRO_FOR_EACH_OPTION(X) \
  X(bool) X(order) X(trans) X(uplo) X(diag) X(side) X(norm) X(dist) X(sym) X(pack) X(vec) X(range) X(vect) \
  X(direct) X(storev)
// clang-format on

#define GABBRO_DECLARE_CONVERTERS(kind)                                                               \
  /* From a letter in either case. An unknown one is reported on stderr and gives the first value, */ \
  /* except that magma_uplo_const silently gives MagmaFull. */                                        \
  GABBRO_API magma_##kind##_t magma_##kind##_const(char letter);                                      \
  /* To a static word that starts with the letter, and to the letter. */                              \
  GABBRO_API const char* lapack_##kind##_const(magma_##kind##_t option);                              \
  static inline char lapacke_##kind##_const(magma_##kind##_t option) {                                \
    return *lapack_##kind##_const(option);                                                            \
  }

GABBRO_FOR_EACH_OPTION(GABBRO_DECLARE_CONVERTERS)

/// The word and the letter for an option of any kind; empty where the value has none.
GABBRO_API const char* lapack_const_str(int option);
static inline char lapacke_const(int option) { return *lapack_const_str(option); }

#ifdef MAGMA_HAVE_CUDA
GABBRO_API cublasOperation_t cublas_trans_const(magma_trans_t trans);
GABBRO_API cublasFillMode_t cublas_uplo_const(magma_uplo_t uplo);
GABBRO_API cublasDiagType_t cublas_diag_const(magma_diag_t diag);
GABBRO_API cublasSideMode_t cublas_side_const(magma_side_t side);
#endif

#endif
