// The parts of the C interface that need no device: layouts, exports, converters, errors and scalars.

#include <dlfcn.h>
#include <magma_operators.h>

#include <cctype>
#include <climits>
#include <filesystem>
#include <set>

#include "runtime_support.hpp"

extern "C" magmaDoubleComplex product_from_c();
extern "C" double solve_from_c(double* b);

namespace gabbro::runtime_test {
namespace {

static_assert(MAGMA_API == 2 && sizeof(magma_int_t) == 4 && sizeof(magma_uplo_t) == 4 &&
              sizeof(magmaHalf) == 2);
static_assert(sizeof(magmaFloatComplex) == 8 && alignof(magmaFloatComplex) == 8);
static_assert(sizeof(magmaDoubleComplex) == 16 && alignof(magmaDoubleComplex) == 16);
static_assert(MagmaHybrid == 701 && MagmaNative == 702);

TEST(Interface, WorksFromC) {
  EXPECT_TRUE(product_from_c() == MAGMA_Z_MAKE(5, 5));
  double b[] = {4, 7};
  EXPECT_DOUBLE_EQ(solve_from_c(b), 2);
  EXPECT_DOUBLE_EQ(b[0], 1);
}

TEST(Interface, SharedLibraryExportsWhatBinariesBuiltForMagmaImport) {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../../src/libgabbro.so";
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(library, nullptr) << dlerror();

  std::vector<std::string> macros = {
      "queue_create", "queue_create_from_cuda", "queue_destroy", "queue_sync", "free", "free_pinned"};
  for (const std::string verb : {"set", "get", "copy"}) {
    for (const char* object : {"vector", "vector_async", "matrix", "matrix_async"})
      macros.push_back(verb + object);
  }
  ASSERT_EQ(macros.size(), 18U);
  for (const std::string& name : macros)
    EXPECT_NE(dlsym(library, ("magma_" + name + "_internal").c_str()), nullptr) << name;
  for (const char* name : {"magma_free_cpu", "MAGMA_Z_NAN", "lapack_uplo_const", "magma_zgesv_gpu"}) {
    EXPECT_NE(dlsym(library, name), nullptr) << name;
  }
  EXPECT_EQ(dlsym(library, "_ZN6gabbro7backendEv"), nullptr) << "gabbro::backend() must stay hidden";
}

TEST(Interface, ReportsAVersionOfSingleDigits) {
  magma_int_t major = 0, minor = 0, micro = -1;
  magma_version(&major, &minor, &micro);
  EXPECT_EQ((std::vector{major, minor, micro}), (std::vector{2, 9, 0}));
}

/// The letters belong to the values first, first + 1 and so on; a blank skips one.
template <class Option>
void expect_letters(Option (*from_letter)(char), char (*to_letter)(Option), int first,
                    std::string_view letters) {
  for (int value = first; const char letter : letters) {
    const auto option = static_cast<Option>(value++);
    if (letter == ' ') continue;
    EXPECT_EQ(from_letter(letter), option);
    EXPECT_EQ(from_letter(static_cast<char>(std::tolower(letter))), option);
    EXPECT_EQ(to_letter(option), letter);
    EXPECT_EQ(lapacke_const(option), letter);
  }
}

TEST(Converters, EveryLetterMakesTheRoundTripSilently) {
  const std::string complaints = stderr_of([] {
    expect_letters(magma_bool_const, lapacke_bool_const, 0, "NY");
    expect_letters(magma_order_const, lapacke_order_const, 101, "RC");
    expect_letters(magma_trans_const, lapacke_trans_const, 111, "NTC");
    expect_letters(magma_uplo_const, lapacke_uplo_const, 121, "ULG");
    expect_letters(magma_diag_const, lapacke_diag_const, 131, "NU");
    expect_letters(magma_side_const, lapacke_side_const, 141, "LRB");
    expect_letters(magma_norm_const, lapacke_norm_const, 171, "1 2FI M");
    expect_letters(magma_dist_const, lapacke_dist_const, 201, "USN");
    expect_letters(magma_sym_const, lapacke_sym_const, 241, "HPNS");
    expect_letters(magma_pack_const, lapacke_pack_const, 291, "NULCRBQZ");
    expect_letters(magma_vec_const, lapacke_vec_const, 301, "NVIASO");
    expect_letters(magma_range_const, lapacke_range_const, 311, "AVI");
    expect_letters(magma_vect_const, lapacke_vect_const, 322, "QP");
    expect_letters(magma_direct_const, lapacke_direct_const, 391, "FB");
    expect_letters(magma_storev_const, lapacke_storev_const, 401, "CR");
    EXPECT_EQ(magma_norm_const('o'), MagmaOneNorm);
    EXPECT_EQ(magma_norm_const('E'), MagmaFrobeniusNorm);
    EXPECT_EQ(magma_uplo_const('x'), MagmaFull);
  });
  EXPECT_EQ(complaints, "");
  EXPECT_STREQ(lapack_trans_const(MagmaNoTrans), "No transpose");
}

TEST(Converters, AnUnknownLetterIsReportedAndGivesTheFirstValue) {
  for (const char letter : {'x', '\0', '\xff'}) {
    EXPECT_TRUE(
        contains(stderr_of([&] { EXPECT_EQ(magma_side_const(letter), MagmaLeft); }), "magma_side_const"));
  }
}

TEST(Converters, AValueWithNoLetterGivesAnEmptyWord) {
  for (const int value : {INT_MIN, -1, 2, 403, INT_MAX}) EXPECT_STREQ(lapack_const_str(value), "");
}

TEST(Errors, EveryCodeHasATextOfItsOwn) {
  std::set<std::string> texts;
  for (int code = MAGMA_ERR_NAN; code <= MAGMA_ERR; ++code)
    EXPECT_TRUE(texts.insert(magma_strerror(code)).second) << code;
  for (const int code : {0, -1, 1, INT_MIN}) EXPECT_TRUE(texts.insert(magma_strerror(code)).second) << code;
  EXPECT_STREQ(magma_strerror(0), "success");
  EXPECT_STREQ(magma_strerror(-99), "invalid argument");
}

TEST(Errors, XerblaWritesOneLineAndReturns) {
  const auto line = [](int neg_info) { return stderr_of([&] { magma_xerbla("routine", neg_info); }); };
  EXPECT_EQ(line(4), "gabbro: routine: argument 4 has an illegal value (info = -4)\n");
  EXPECT_EQ(line(113), "gabbro: routine: out of device memory (info = -113)\n");
  EXPECT_EQ(line(0), "gabbro: routine: success (info = 0)\n");
  EXPECT_EQ(line(INT_MIN), "gabbro: routine: numerical failure (info = 2147483648)\n");
}

TEST(Scalars, ComplexArithmetic) {
  magmaFloatComplex a = MAGMA_C_MAKE(3, 4);
  const magmaFloatComplex b = MAGMA_C_MAKE(1, -2);
  EXPECT_TRUE(a + b == MAGMA_C_MAKE(4, 2));
  EXPECT_TRUE(a - b == MAGMA_C_MAKE(2, 6));
  EXPECT_TRUE(a * b == MAGMA_C_MAKE(11, -2));
  EXPECT_TRUE(a / b == MAGMA_C_MAKE(-1, 2));
  EXPECT_TRUE(2 * -conj(a) == MAGMA_C_MAKE(-6, 8));
  EXPECT_TRUE(a != b && a != 3 && MAGMA_C_EQUAL(MAGMA_C_NEG_HALF + 1, MAGMA_C_HALF));
  EXPECT_EQ(magma_cabsf(a), 5);
  EXPECT_EQ(abs1(b), 3);
  MAGMA_C_IMAG(a) = 0;
  EXPECT_TRUE((a /= 2) == 1.5F);
  EXPECT_TRUE(magma_zsqrt(MAGMA_Z_MAKE(-4, 0)) == MAGMA_Z_MAKE(0, 2));
}

TEST(Scalars, HugeAndTinyValuesDivideAndHaveAModulus) {
  for (const double scale : {1e300, 1e-310}) {
    const magmaDoubleComplex x = MAGMA_Z_MAKE(scale, -scale);
    EXPECT_TRUE(x / x == MAGMA_Z_ONE);
    EXPECT_DOUBLE_EQ(magma_cabs(x), std::sqrt(2.0) * scale);
  }
}

TEST(Scalars, EitherPartMakesANumberNanOrInfinite) {
  const auto kinds = [](magmaDoubleComplex x) {
    return std::vector{magma_z_isnan(x), magma_z_isinf(x), magma_z_isnan_inf(x)};
  };
  EXPECT_EQ(kinds(MAGMA_Z_ONE), (std::vector{0, 0, 0}));
  EXPECT_EQ(kinds(MAGMA_Z_MAKE(1, MAGMA_D_NAN)), (std::vector{1, 0, 1}));
  EXPECT_EQ(kinds(MAGMA_Z_MAKE(-MAGMA_D_INF, 1)), (std::vector{0, 1, 1}));
  EXPECT_TRUE(magma_s_isnan(MAGMA_S_NAN) && magma_c_isinf(MAGMA_C_INF));
}

TEST(Scalars, RoundingUpDoesNotOverflow) {
  EXPECT_EQ(magma_ceildiv(0, 32), 0);
  EXPECT_EQ(magma_ceildiv(INT_MAX, 2), 1 << 30);
  EXPECT_EQ(magma_roundup(32, 32), 32);
  EXPECT_EQ(magma_roundup(33, 32), 64);
}

}  // namespace
}  // namespace gabbro::runtime_test
