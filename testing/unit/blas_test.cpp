// The BLAS entries against plain products, and the magmablas_ helpers against LAPACK.

#include <lapacke.h>

#include "each_precision.hpp"
#include "testing/batched/calls.hpp"

namespace gabbro::testing::unit {
namespace {

using batched::AnyScalar;

Dense op(magma_trans_t trans, const Dense& a) {
  return trans == MagmaNoTrans ? a : trans == MagmaTrans ? transpose(a) : conjugate_transpose(a);
}

Part part_of(magma_uplo_t uplo) {
  return uplo == MagmaFull ? Part::kAll : uplo == MagmaLower ? Part::kLower : Part::kUpper;
}

/// Every entry is a small integer, so every result is exact.
class OnQueue : public EachPrecision {
 protected:
  auto call(auto... arguments) { return call_for(GetParam(), arguments..., queue_.get()); }

  /// For a routine whose result has the precision's own type.
  Value evaluate(auto s, auto d, auto c, auto z, auto... arguments) {
    const auto widen = [](auto x) { return Value(x.x, x.y); };
    if (GetParam() == Precision::s) return s(arguments..., queue_.get());
    if (GetParam() == Precision::d) return d(arguments..., queue_.get());
    return GetParam() == Precision::c ? widen(c(arguments..., queue_.get()))
                                      : widen(z(arguments..., queue_.get()));
  }
  /// For one whose result is real.
  double measure(auto s, auto d, auto c, auto z, auto... arguments) {
    return is_single(GetParam()) ? call_for(GetParam(), s, s, c, c, arguments..., queue_.get())
                                 : call_for(GetParam(), d, d, z, z, arguments..., queue_.get());
  }

  Dense integers(Index rows, Index cols) {
    return tabulate(rows, cols, [&](Index, Index) {
      return Value(pick(9) - 4, is_complex(GetParam()) ? pick(9) - 4 : 0);
    });
  }

  /// Puts `before` on the device, for `change` to turn that part of it into `after`.
  void expect(const char* name, const Dense& before, const Dense& after,
              const std::function<void(AnyPointer, int)>& change, Part part = Part::kAll) {
    attempt(name, [&] {
      GuardedMatrix matrix = on_device(before, part);
      change(matrix.data(), matrix.ld());
      require_equal("result", matrix.read(), only(part, after));
    });
  }

  runtime_test::OwnedQueue queue_ = runtime_test::new_queue();
  AnyScalar alpha_{{2, is_complex(GetParam()) ? -1.0 : 0}};
  AnyScalar beta_{{-3, is_complex(GetParam()) ? 2.0 : 0}};
};

#define GABBRO_REAL_OR(real, complex) magma_s##real, magma_d##real, magma_c##complex, magma_z##complex

class Blas : public OnQueue {
 protected:
  static constexpr int kM = 7;
  static constexpr int kN = 5;
  [[nodiscard]] Dense blend(const Dense& product, const Dense& old) const {
    return times(alpha_.value, product) + times(beta_.value, old);
  }
};

TEST_P(Blas, Vectors) {
  Dense x = integers(1, kM);
  x(0, 4) = 9;
  const Dense y = integers(kM, 1);
  GuardedMatrix dx = on_device(x);
  GuardedMatrix dy = on_device(y);
  const int step = dx.ld();
  expect("axpy", y, times(alpha_.value, transpose(x)) + y,
         [&](AnyPointer v, int) { call(GABBRO_SDCZ(magma_, axpy), kM, alpha_, dx.data(), step, v, 1); });
  expect("scal", x, times(alpha_.value, x),
         [&](AnyPointer v, int ld) { call(GABBRO_SDCZ(magma_, scal), kM, alpha_, v, ld); });
  expect("real scal", y, times(2, y),
         [&](AnyPointer v, int) { call(magma_sscal, magma_dscal, magma_csscal, magma_zdscal, kM, 2, v, 1); });
  expect("copy", y, transpose(x),
         [&](AnyPointer v, int) { call(GABBRO_SDCZ(magma_, copy), kM, dx.data(), step, v, 1); });
  EXPECT_EQ(evaluate(GABBRO_REAL_OR(dot, dotu), kM, dx.data(), step, dy.data(), 1), (x * y)(0, 0));
  EXPECT_EQ(evaluate(GABBRO_REAL_OR(dot, dotc), kM, dy.data(), 1, dx.data(), step),
            (conjugate_transpose(y) * transpose(x))(0, 0));
  EXPECT_NEAR(measure(magma_snrm2, magma_dnrm2, magma_scnrm2, magma_dznrm2, kM, dx.data(), step),
              frobenius_norm(x), 100 * unit_roundoff(GetParam()));
  EXPECT_EQ(measure(magma_sasum, magma_dasum, magma_scasum, magma_dzasum, kM, dx.data(), step),
            (magnitudes(x) * filled(kM, 1, 1))(0, 0));
  EXPECT_EQ(call(GABBRO_SDCZ(magma_i, amax), kM, dx.data(), step), 5);
  EXPECT_EQ(call(GABBRO_SDCZ(magma_i, amax), 0, dx.data(), step), 0);
  expect("swap", y, transpose(x),
         [&](AnyPointer v, int) { call(GABBRO_SDCZ(magma_, swap), kM, dx.data(), step, v, 1); });
  EXPECT_EQ(dx.read(), transpose(y));
}

TEST_P(Blas, GeneralProducts) {
  const Dense a = integers(kM, kN);
  const Dense x = integers(kN, 1);
  const Dense y = integers(kM, 1);
  const Dense b = integers(kN, 3);
  const Dense c = integers(kM, 3);
  GuardedMatrix dx = on_device(x);
  GuardedMatrix dy = on_device(y);
  for (const magma_trans_t trans : {MagmaNoTrans, MagmaTrans, MagmaConjTrans}) {
    const Dense stored = op(trans, a);
    GuardedMatrix da = on_device(stored);
    GuardedMatrix db = on_device(transpose(b));
    expect("gemv", y, blend(a * x, y), [&](AnyPointer v, int) {
      call(GABBRO_SDCZ(magma_, gemv), trans, stored.rows(), stored.cols(), alpha_, da.data(), da.ld(),
           dx.data(), 1, beta_, v, 1);
    });
    expect("gemm", c, blend(a * b, c), [&](AnyPointer dc, int ld) {
      call(GABBRO_SDCZ(magmablas_, gemm), trans, MagmaTrans, kM, 3, kN, alpha_, da.data(), da.ld(), db.data(),
           db.ld(), beta_, dc, ld);
    });
  }
  expect("geru", a, times(alpha_.value, y * transpose(x)) + a, [&](AnyPointer da, int ld) {
    call(GABBRO_REAL_OR(ger, geru), kM, kN, alpha_, dy.data(), 1, dx.data(), 1, da, ld);
  });
  expect("gerc", a, times(alpha_.value, y * conjugate_transpose(x)) + a, [&](AnyPointer da, int ld) {
    call(GABBRO_REAL_OR(ger, gerc), kM, kN, alpha_, dy.data(), 1, dx.data(), 1, da, ld);
  });
}

TEST_P(Blas, SymmetricAndHermitian) {
  const Dense a = integers(kM, kN);
  const Dense b = integers(kM, kN);
  const Dense h = b * conjugate_transpose(b);
  const Dense s = b * transpose(b);
  const Dense x = integers(kM, 1);
  GuardedMatrix da = on_device(a);
  GuardedMatrix db = on_device(b);
  GuardedMatrix dx = on_device(x);
  for (const magma_uplo_t uplo : {MagmaLower, MagmaUpper}) {
    const Part part = part_of(uplo);
    GuardedMatrix dh = on_device(h, part);
    GuardedMatrix ds = on_device(s, part);
    GuardedMatrix adjoint = on_device(conjugate_transpose(a));
    expect("hemv", x, blend(h * x, x), [&](AnyPointer y, int) {
      call(GABBRO_REAL_OR(symv, hemv), uplo, kM, alpha_, dh.data(), dh.ld(), dx.data(), 1, beta_, y, 1);
    });
    expect("hemm", b, blend(h * a, b), [&](AnyPointer c, int ld) {
      call(GABBRO_REAL_OR(symm, hemm), MagmaLeft, uplo, kM, kN, alpha_, dh.data(), dh.ld(), da.data(),
           da.ld(), beta_, c, ld);
    });
    expect("symm", transpose(b), blend(conjugate_transpose(a) * s, transpose(b)), [&](AnyPointer c, int ld) {
      call(GABBRO_SDCZ(magma_, symm), MagmaRight, uplo, kN, kM, alpha_, ds.data(), ds.ld(), adjoint.data(),
           adjoint.ld(), beta_, c, ld);
    });
    expect(
        "herk", h, times(2, a * conjugate_transpose(a)) - h,
        [&](AnyPointer c, int ld) {
          call(GABBRO_REAL_OR(syrk, herk), uplo, MagmaConjTrans, kM, kN, 2, adjoint.data(), adjoint.ld(), -1,
               c, ld);
        },
        part);
    expect(
        "syrk", s, blend(a * transpose(a), s),
        [&](AnyPointer c, int ld) {
          call(GABBRO_SDCZ(magma_, syrk), uplo, MagmaNoTrans, kM, kN, alpha_, da.data(), da.ld(), beta_, c,
               ld);
        },
        part);
    const Dense half = times(alpha_.value, a * conjugate_transpose(b));
    expect(
        "her2k", h, half + conjugate_transpose(half) - h,
        [&](AnyPointer c, int ld) {
          call(GABBRO_REAL_OR(syr2k, her2k), uplo, MagmaNoTrans, kM, kN, alpha_, da.data(), da.ld(),
               db.data(), db.ld(), -1, c, ld);
        },
        part);
    expect(
        "syr2k", s, blend(a * transpose(b) + b * transpose(a), s),
        [&](AnyPointer c, int ld) {
          call(GABBRO_SDCZ(magma_, syr2k), uplo, MagmaNoTrans, kM, kN, alpha_, da.data(), da.ld(), db.data(),
               db.ld(), beta_, c, ld);
        },
        part);
  }
}

TEST_P(Blas, Triangular) {
  const Dense x = integers(kN, 1);
  const Dense b = integers(kM, kN);
  for (const magma_uplo_t uplo : {MagmaLower, MagmaUpper}) {
    const magma_trans_t trans = uplo == MagmaLower ? MagmaNoTrans : MagmaConjTrans;
    const magma_diag_t diag = uplo == MagmaLower ? MagmaNonUnit : MagmaUnit;
    const Dense stored = with_diagonal(only(part_of(uplo), integers(kN, kN)), 2);
    const Dense t = op(trans, diag == MagmaUnit ? with_diagonal(stored, 1) : stored);
    GuardedMatrix dt = on_device(stored, part_of(uplo));
    expect("trmv", x, t * x, [&](AnyPointer v, int) {
      call(GABBRO_SDCZ(magma_, trmv), uplo, trans, diag, kN, dt.data(), dt.ld(), v, 1);
    });
    expect("trsv", t * x, x, [&](AnyPointer v, int) {
      call(GABBRO_SDCZ(magma_, trsv), uplo, trans, diag, kN, dt.data(), dt.ld(), v, 1);
    });
    expect("trmm", b, times(alpha_.value, b * t), [&](AnyPointer c, int ld) {
      call(GABBRO_SDCZ(magma_, trmm), MagmaRight, uplo, trans, diag, kM, kN, alpha_, dt.data(), dt.ld(), c,
           ld);
    });
    expect("trsm", b * t, times(alpha_.value, b), [&](AnyPointer c, int ld) {
      call(GABBRO_SDCZ(magma_, trsm), MagmaRight, uplo, trans, diag, kM, kN, alpha_, dt.data(), dt.ld(), c,
           ld);
    });
  }
}

TEST(BlasArguments, AreReportedAndNothingRuns) {
  double* const none = nullptr;
  int info = 0;
  const int pivot = 0;
  const std::string said = runtime_test::stderr_of([&] {
    magma_dgemm(MagmaNoTrans, MagmaTrans, 2, 3, 1, 1, none, 2, none, 2, 0, none, 2, nullptr);
    magma_dgemv(MagmaNoTrans, 2, 2, 1, none, 2, none, 0, 0, none, 1, nullptr);
    magma_zherk(MagmaLower, MagmaTrans, 2, 2, 1, nullptr, 2, 0, nullptr, 2, nullptr);
    magma_dtrsm(MagmaBothSides, MagmaLower, MagmaTrans, MagmaUnit, 2, 2, 1, none, 2, none, 2, nullptr);
    magmablas_dlacpy(MagmaFull, 2, 2, none, 2, none, 1, nullptr);
    magmablas_dlaswp(2, none, 2, 1, 1, &pivot, 1, nullptr);
    magmablas_dlag2s(2, -1, none, 2, nullptr, 2, nullptr, &info);
    EXPECT_EQ(magmablas_dlange(MagmaInfNorm, 3, 2, none, 3, none, 2, nullptr), -7);
    EXPECT_EQ(magmablas_dlansy(MagmaOneNorm, MagmaFull, 2, none, 2, none, 2, nullptr), -2);
  });
  EXPECT_EQ(info, -2);
  for (const char* part : {"dgemm: argument 10, lddb", "dgemv: argument 8, incx", "zherk: argument 2, trans",
                           "dtrsm: argument 1, side", "dlacpy: argument 7", "dlaswp: argument 6"})
    EXPECT_TRUE(runtime_test::contains(said, part));
}

#ifdef MAGMA_HAVE_CUDA
TEST(BlasHandle, KeepsItsOwnersModesWithoutUsingThem) {
  if (!runtime_test::on_cuda()) GTEST_SKIP() << "only CUDA has handles";
  constexpr int kOrder = 256;
  constexpr float kBeyondTf32 = 1 + 0x1p-13F;
  const runtime_test::OnDevice a(std::vector(kOrder * kOrder, kBeyondTf32));
  const runtime_test::OnDevice ones(std::vector(kOrder * kOrder, 1.0F));
  const runtime_test::OnDevice c(std::vector(kOrder * kOrder, 0.0F));
  const runtime_test::OwnedQueue queue = runtime_test::new_queue();
  cublasHandle_t handle = magma_queue_get_cublas_handle(queue.get());
  cublasMath_t math = CUBLAS_TF32_TENSOR_OP_MATH;
  cublasPointerMode_t scalars = CUBLAS_POINTER_MODE_DEVICE;
  cublasSetMathMode(handle, math);
  cublasSetPointerMode(handle, scalars);
  magma_sgemm(MagmaNoTrans, MagmaNoTrans, kOrder, kOrder, kOrder, 1, a.data(), kOrder, ones.data(), kOrder, 0,
              c.data(), kOrder, queue.get());
  EXPECT_EQ(c.values(queue.get())[0], kOrder * kBeyondTf32);
  cublasGetMathMode(handle, &math);
  cublasGetPointerMode(handle, &scalars);
  EXPECT_TRUE(math == CUBLAS_TF32_TENSOR_OP_MATH && scalars == CUBLAS_POINTER_MODE_DEVICE);
}
#endif

class KernelHelpers : public OnQueue {
 protected:
  static constexpr std::array<Shape, 4> kShapes{{{1, 1}, {1, 40}, {70, 33}, {32, 97}}};
};

TEST_P(KernelHelpers, CopiesFillsAndSums) {
  for (const Shape shape : kShapes) {
    const Index m = shape.rows;
    const Index n = shape.cols;
    const Dense a = integers(m, n);
    const Dense b = integers(m, n);
    for (const magma_uplo_t uplo : {MagmaFull, MagmaLower, MagmaUpper}) {
      GuardedMatrix source = on_device(a, part_of(uplo));
      expect(
          "lacpy", b, a,
          [&](AnyPointer c, int ld) {
            call(GABBRO_SDCZ(magmablas_, lacpy), uplo, m, n, source.data(), source.ld(), c, ld);
          },
          part_of(uplo));
      expect(
          "laset", b, with_diagonal(filled(m, n, alpha_.value), beta_.value),
          [&](AnyPointer c, int ld) {
            call(GABBRO_SDCZ(magmablas_, laset), uplo, m, n, alpha_, beta_, c, ld);
          },
          part_of(uplo));
    }
    GuardedMatrix da = on_device(a);
    const Dense term = times(alpha_.value, a);
    expect("geadd", b, term + b, [&](AnyPointer c, int ld) {
      call(GABBRO_SDCZ(magmablas_, geadd), m, n, alpha_, da.data(), da.ld(), c, ld);
    });
    for (const Value beta : {beta_.value, Value()}) {
      expect("geadd2", beta == 0.0 ? filled(m, n, NAN) : b, term + times(beta, b), [&](AnyPointer c, int ld) {
        call(GABBRO_SDCZ(magmablas_, geadd2), m, n, alpha_, da.data(), da.ld(), AnyScalar{beta}, c, ld);
      });
    }
  }
}

TEST_P(KernelHelpers, Transposes) {
  for (const Shape shape : kShapes) {
    const Index n = shape.cols;
    const Dense a = integers(shape.rows, n);
    const Dense square = integers(n, n);
    GuardedMatrix da = on_device(a);
    for (const bool conjugates : {false, true}) {
      const auto c = conjugates ? magmablas_ctranspose_conj : magmablas_ctranspose;
      const auto z = conjugates ? magmablas_ztranspose_conj : magmablas_ztranspose;
      const auto c_in_place = conjugates ? magmablas_ctranspose_conj_inplace : magmablas_ctranspose_inplace;
      const auto z_in_place = conjugates ? magmablas_ztranspose_conj_inplace : magmablas_ztranspose_inplace;
      const magma_trans_t trans = conjugates ? MagmaConjTrans : MagmaTrans;
      expect("transpose", Dense(n, shape.rows), op(trans, a), [&](AnyPointer at, int ld) {
        call(magmablas_stranspose, magmablas_dtranspose, c, z, shape.rows, n, da.data(), da.ld(), at, ld);
      });
      expect("in place", square, op(trans, square), [&](AnyPointer at, int ld) {
        call(magmablas_stranspose_inplace, magmablas_dtranspose_inplace, c_in_place, z_in_place, n, at, ld);
      });
    }
    for (const magma_uplo_t uplo : {MagmaLower, MagmaUpper}) {
      const Dense kept = only(part_of(uplo), square);
      expect("symmetrize", square, kept + with_diagonal(conjugate_transpose(kept), 0),
             [&](AnyPointer h, int ld) { call(GABBRO_SDCZ(magmablas_, symmetrize), uplo, n, h, ld); });
    }
  }
}

TEST_P(KernelHelpers, SwapsRowsAsLapack) {
  constexpr int kRows = 75;
  constexpr int kCols = 515;
  const Dense a = integers(kRows, kCols);
  Pivots pivots(2 * kRows);
  for (int& pivot : pivots) pivot = 1 + static_cast<int>(pick(kRows));
  for (const int step : {1, 2, -1}) {
    Dense swapped = a;
    LAPACKE_zlaswp_work(LAPACK_COL_MAJOR, kCols, AnyPointer{swapped.data()}, kRows, 1, 70, pivots.data(),
                        step);
    expect("laswpx", a, swapped, [&](AnyPointer da, int ld) {
      call(GABBRO_SDCZ(magmablas_, laswpx), kCols, da, 1, ld, 1, 70, pivots.data(), step);
    });
  }
  pivots[0] = 1;
  expect("laswp", transpose(a), transpose(with_rows_swapped(a, {pivots.data(), 9})),
         [&](AnyPointer at, int ld) {
           call(GABBRO_SDCZ(magmablas_, laswp), kCols, at, ld, 2, 9, pivots.data(), 1);
         });
}

TEST_P(KernelHelpers, NormsAreLapacks) {
  GuardedMatrix work = on_device(Dense(600, 1));
  const auto check = [&](const char* name, const Dense& a, magma_uplo_t uplo) {
    GuardedMatrix da = on_device(a, part_of(uplo));
    for (const char norm : {'1', 'I', 'M', 'F'}) {
      const Index length = norm == 'I' || norm == 'M' ? a.rows() : a.cols();
      const double ours =
          uplo == MagmaFull
              ? measure(GABBRO_SDCZ(magmablas_, lange), magma_norm_const(norm), a.rows(), a.cols(), da.data(),
                        da.ld(), work.data(), length)
              : measure(magmablas_slansy, magmablas_dlansy, magmablas_clanhe, magmablas_zlanhe,
                        magma_norm_const(norm), uplo, a.rows(), da.data(), da.ld(), work.data(), length);
      std::vector<double> sums(a.rows());
      const double theirs =
          LAPACKE_zlange_work(LAPACK_COL_MAJOR, norm, a.rows(), a.cols(),
                              AnyPointer{const_cast<Value*>(a.data())}, a.ld(), sums.data());
      EXPECT_TRUE(std::isnan(theirs) ? std::isnan(ours)
                                     : std::abs(ours - theirs) <= 50 * unit_roundoff(GetParam()) * theirs)
          << name << ' ' << norm << ": " << ours << " for " << theirs;
    }
  };
  check("tall", random(600, 3), MagmaFull);
  check("wide", random(3, 600), MagmaFull);
  check("huge", times(is_single(GetParam()) ? 0x1p120 : 0x1p1016, random(9, 7)), MagmaFull);
  check("tiny", times(is_single(GetParam()) ? 0x1p-90 : 0x1p-900, random(9, 7)), MagmaFull);
  Dense h = positive_definite(35);
  for (const magma_uplo_t uplo : {MagmaLower, MagmaUpper}) check("Hermitian", h, uplo);
  h(20, 3) = NAN;
  for (const magma_uplo_t uplo : {MagmaLower, MagmaFull}) check("NaN", h, uplo);
}

TEST_P(KernelHelpers, CastsReportOverflow) {
  const bool complex = is_complex(GetParam());
  const Precision single = complex ? Precision::c : Precision::s;
  const Precision wide = complex ? Precision::z : Precision::d;
  const bool narrows = GetParam() == wide;
  Dense a = integers(37, 34);
  for (const int overflows : {0, narrows ? 1 : 0}) {
    if (overflows != 0) a(36, 33) = complex ? Value(0, -1e39) : 1e39;
    GuardedMatrix from = on_device(a);
    GuardedMatrix to(narrows ? single : wide, Dense(37, 34), Place::kDevice, Layout::kAligned);
    int info = -1;
    call_for(GetParam(), magmablas_slag2d, magmablas_dlag2s, magmablas_clag2z, magmablas_zlag2c, 37, 34,
             from.data(), from.ld(), to.data(), to.ld(), queue_.get(), &info);
    EXPECT_EQ(info, overflows);
    EXPECT_EQ(leading_block(to.read(), 37, 33), leading_block(a, 37, 33));
  }
}

GABBRO_IN_EACH_PRECISION(Blas);
GABBRO_IN_EACH_PRECISION(KernelHelpers);

}  // namespace
}  // namespace gabbro::testing::unit
