#include <gabbro/gabbro.h>

#include <memory>

#include "testing/harness/device.hpp"
#include "testing/harness/runners.hpp"

namespace gabbro::testing {
namespace {

/// Maps a Problem to the solvers that refine, whose workspace is allocated beforehand.
class MixedCall {
 public:
  MixedCall(const Problem& problem, Mode mode)
      : problem_(problem),
        mode_(mode),
        n_(static_cast<int>(problem.a.rows)),
        nrhs_(static_cast<int>(problem.b.cols)),
        uplo_(problem.method == Method::cholesky ? magma_uplo_const(problem.uplo) : MagmaFull),
        x_(x_room_.matrix(problem.a.precision, n_, nrhs_)) {
    double_work_ = double_room_.matrix(x_.precision, n_, nrhs_).data;
    if (mode == Mode::solve) return;
    single_work_ =
        single_room_.matrix(is_complex(x_.precision) ? Precision::c : Precision::s, n_, n_ + nrhs_ + 1).data;
    device_pivots_ = pivot_room_.reserve(n_ * sizeof(int));
  }

  void run() {
    if (mode_ == Mode::solve) return solve(x_.data, nullptr);
    problem_.method == Method::cholesky ? posv() : gesv();
  }

  /// The checks look for the solution in B.
  Index finish() {
    if (mode_ == Mode::solve && info_ == 0) {
      // The steps come from a repeat, whose solution must not replace the timed one.
      gabbro_solve_report_t report{};
      solve(double_work_, &report);
      iter_ = report.method == GabbroMethodDouble ? -std::max(report.steps, 1) : report.steps;
    }
    require_success(info_, "run " + routine_name(problem_));
    magma_copymatrix(n_, nrhs_, element_size(x_.precision), x_.data.address, static_cast<int>(x_.ld),
                     problem_.b.data.address, static_cast<int>(problem_.b.ld), nullptr);
    return info_;
  }

  Index steps() const { return iter_; }

 private:
  void call(auto real_routine, auto complex_routine, auto... arguments) {
    info_ =
        call_for(x_.precision, real_routine, real_routine, complex_routine, complex_routine, arguments...);
  }

  void solve(AnyPointer x, gabbro_solve_report_t* report) {
    const View& a = problem_.a;
    const View& b = problem_.b;
    call(gabbro_dsolve, gabbro_zsolve, uplo_, n_, nrhs_, a.data, a.ld, b.data, b.ld, x, x_.ld, report);
  }

  void gesv() {
    const View& a = problem_.a;
    const View& b = problem_.b;
    const char trans = problem_.trans == 'C' && !is_complex(a.precision) ? 'T' : problem_.trans;
    const auto run = [&](auto real_routine, auto complex_routine, auto... rest) {
      call(real_routine, complex_routine, magma_trans_const(trans), n_, nrhs_, a.data, a.ld, problem_.pivots,
           device_pivots_, b.data, b.ld, x_.data, x_.ld, double_work_, single_work_, rest...);
    };
    double seconds = 0;
    if (mode_ == Mode::classical) {
      run(magma_dsgesv_gpu, magma_zcgesv_gpu, &iter_, &info_);
    } else if (mode_ == Mode::half_gmres) {
      run(magma_dxgesv_gmres_gpu, magma_dxgesv_gmres_gpu, Magma_PREC_SHT, Magma_REFINE_GMSTRS, &iter_, &info_,
          &seconds);
    } else {
      const auto routine = mode_ == Mode::gmres ? magma_dsgesv_iteref_gpu : magma_dhgesv_iteref_gpu;
      run(routine, routine, &iter_, &info_);
    }
  }

  void posv() {
    const View& a = problem_.a;
    const View& b = problem_.b;
    const auto run = [&](auto real_routine, auto complex_routine, auto... rest) {
      call(real_routine, complex_routine, uplo_, n_, nrhs_, a.data, a.ld, b.data, b.ld, x_.data, x_.ld,
           rest..., &info_);
    };
    if (mode_ == Mode::classical) {
      run(magma_dsposv_gpu, magma_zcposv_gpu, double_work_, single_work_, &iter_);
    } else if (mode_ == Mode::half_gmres) {
      run(magma_dshposv_gpu_expert, magma_dshposv_gpu_expert, double_work_, single_work_, &iter_, MagmaNative,
          1, 1, 0.0F, 0.1F);
    } else {
      run(magma_dshposv_gpu, magma_dshposv_gpu, &iter_);
    }
  }

  Problem problem_;
  Mode mode_;
  int n_;
  int nrhs_;
  magma_uplo_t uplo_;
  Buffer x_room_{Memory::device};
  Buffer double_room_{Memory::device};
  Buffer single_room_{Memory::device};
  Buffer pivot_room_{Memory::device};
  View x_;
  AnyPointer double_work_;
  AnyPointer single_work_;
  AnyPointer device_pivots_;
  magma_int_t iter_ = -1;
  magma_int_t info_ = 0;
};

}  // namespace

bool has_mixed_routine(const Problem& problem, Mode mode) {
  if (mode == Mode::classical || mode == Mode::solve) return !is_single(problem.a.precision);
  return problem.a.precision == Precision::d && (mode != Mode::gmres || problem.method == Method::lu);
}

Runner mixed_runner(const Problem& problem, Mode mode) {
  const auto call = std::make_shared<MixedCall>(problem, mode);
  return {mode_name(mode), [call] { call->run(); }, [call] { return call->finish(); },
          [call] { return call->steps(); }};
}

}  // namespace gabbro::testing
