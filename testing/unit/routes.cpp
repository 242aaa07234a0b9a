#include "routes.hpp"

#include <algorithm>
#include <numeric>

#include "core/settings.hpp"
#include "core/tuning.hpp"
#include "dealt_matrix.hpp"

namespace gabbro::testing::unit {
namespace {

constexpr int kPivotGuard = -7;

/// Calls magma_?routine in the precision of the arguments, whose members the list names through `x`.
#define GABBRO_CALL(routine, ...) \
  [](Arguments& x) { return call_for(x.precision, GABBRO_SDCZ(magma_, routine), __VA_ARGS__); }
#define GABBRO_WORKSPACE nullptr, &x.host_bytes, nullptr, &x.device_bytes

magma_uplo_t uplo(const Arguments& x) { return static_cast<magma_uplo_t>(x.uplo); }
magma_trans_t trans(const Arguments& x) { return static_cast<magma_trans_t>(x.trans); }
magma_mode_t mode(const Arguments& x) { return static_cast<magma_mode_t>(x.mode); }

#define GABBRO_CALL_ON_PARTS(routine, rows, dealing, ...)                              \
  [](Arguments& x) {                                                                   \
    return call_with_parts(x, rows, dealing, [&](AnyPointer parts, int ld) {           \
      return call_for(x.precision, GABBRO_SDCZ(magma_, routine), x.ngpu, __VA_ARGS__); \
    });                                                                                \
  }

Dealing for_lu(const Arguments& x, int m) {
  return {false, call_for(x.precision, GABBRO_SDCZ(magma_get_, getrf_nb), m, x.n)};
}
Dealing for_cholesky(const Arguments& x) {
  return {x.uplo == MagmaLower, call_for(x.precision, GABBRO_SDCZ(magma_get_, potrf_nb), x.n)};
}
constexpr int kRowsAbove = 3;
Dealing transposed_parts(const Arguments& x) { return {false, x.nb, kRowsAbove}; }

std::vector<Checked> operator+(std::vector<Checked> common, const std::vector<Checked>& more) {
  common.append_range(more);
  return common;
}

std::vector<Route> routines() {
  using enum Method;
  using enum Task;
  using enum Place;
  using A = Arguments;
  using List = std::vector<Checked>;
  const List getrf{{&A::m, 1}, {&A::n, 2}, {&A::lda, 4}};
  const List getrf_expert = getrf + List{{&A::mode, 7}, {&A::nb, 8}};
  const List getrs{{&A::trans, 1}, {&A::n, 2}, {&A::nrhs, 3}, {&A::lda, 5}};
  const List gesv{{&A::n, 1}, {&A::nrhs, 2}, {&A::lda, 4}};
  const List potrf{{&A::uplo, 1}, {&A::n, 2}, {&A::lda, 4}};
  const List potrs{{&A::uplo, 1}, {&A::n, 2}, {&A::nrhs, 3}, {&A::lda, 5}, {&A::ldb, 7}};
  const List ngpu{{&A::ngpu, 1}};
  const List getrf_mgpu = ngpu + List{{&A::m, 2}, {&A::n, 3}, {&A::lda, 5}};
  const List solve_ngpu = ngpu + List{{&A::n, 3}, {&A::nrhs, 4}, {&A::lda, 6}};
  const List getrs_ngpu = solve_ngpu + List{{&A::trans, 2}, {&A::ldb, 9}};
  const List potrs_ngpu = solve_ngpu + List{{&A::uplo, 2}, {&A::ldb, 8}};
  return {
      {"getrf", kLu, kFactor, kHost, getrf, GABBRO_CALL(getrf, x.m, x.n, x.A, x.lda, x.ipiv, &x.info)},
      {"getrf_gpu", kLu, kFactor, kDevice, getrf,
       GABBRO_CALL(getrf_gpu, x.m, x.n, x.A, x.lda, x.ipiv, &x.info)},
      {"getrf_native", kLu, kFactor, kDevice, getrf,
       GABBRO_CALL(getrf_native, x.m, x.n, x.A, x.lda, x.ipiv, &x.info)},
      {"getrf_gpu_expert", kLu, kFactor, kDevice, getrf_expert,
       GABBRO_CALL(getrf_gpu_expert, x.m, x.n, x.A, x.lda, x.ipiv, &x.info, x.nb, mode(x))},
      {"getrf_expert_gpu_work", kLu, kFactor, kDevice, getrf_expert + List{{&A::recnb, 9}},
       GABBRO_CALL(getrf_expert_gpu_work, x.m, x.n, x.A, x.lda, x.ipiv, &x.info, mode(x), x.nb, x.recnb,
                   GABBRO_WORKSPACE, x.events.data(), x.queues.data())},
      {"getrs_gpu", kLu, kSolve, kDevice, getrs + List{{&A::ldb, 8}},
       GABBRO_CALL(getrs_gpu, trans(x), x.n, x.nrhs, x.A, x.lda, x.ipiv, x.B, x.ldb, &x.info)},
      {"getrs_expert_gpu_work", kLu, kSolve, kDevice, getrs + List{{&A::ldb, 8}, {&A::mode, 10}},
       GABBRO_CALL(getrs_expert_gpu_work, trans(x), x.n, x.nrhs, x.A, x.lda, x.ipiv, x.B, x.ldb, &x.info,
                   mode(x), GABBRO_WORKSPACE, x.queues[0])},
      {"gesv", kLu, kBoth, kHost, gesv + List{{&A::ldb, 7}},
       GABBRO_CALL(gesv, x.n, x.nrhs, x.A, x.lda, x.ipiv, x.B, x.ldb, &x.info)},
      {"gesv_gpu", kLu, kBoth, kDevice, gesv + List{{&A::ldb, 7}},
       GABBRO_CALL(gesv_gpu, x.n, x.nrhs, x.A, x.lda, x.ipiv, x.B, x.ldb, &x.info)},
      {"getrf_m", kLu, kFactor, kHost, getrf + ngpu,
       GABBRO_CALL(getrf_m, x.ngpu, x.m, x.n, x.A, x.lda, x.ipiv, &x.info)},
      {"getrs_m", kLu, kSolve, kHost, getrs_ngpu,
       GABBRO_CALL(getrs_m, x.ngpu, trans(x), x.n, x.nrhs, x.A, x.lda, x.ipiv, x.B, x.ldb, &x.info)},
      {"getrf_mgpu", kLu, kFactor, kHost, getrf_mgpu,
       GABBRO_CALL_ON_PARTS(getrf_mgpu, x.m, for_lu(x, x.m), x.m, x.n, parts, ld, x.ipiv, &x.info)},
      {"getrf2_mgpu", kLu, kFactor, kHost, getrf_mgpu + List{{&A::nb, 4}},
       GABBRO_CALL_ON_PARTS(getrf2_mgpu, x.m, transposed_parts(x), x.m, x.n, x.nb, kRowsAbove, parts, ld,
                            x.ipiv, nullptr, nullptr, 0, nullptr, &x.info)},
      {"getrs_mgpu", kLu, kSolve, kHost, getrs_ngpu,
       GABBRO_CALL_ON_PARTS(getrs_mgpu, x.n, for_lu(x, x.n), trans(x), x.n, x.nrhs, parts, ld, x.ipiv, x.B,
                            x.ldb, &x.info)},

      {"getrf_nopiv", kLuWithoutPivots, kFactor, kHost, getrf,
       GABBRO_CALL(getrf_nopiv, x.m, x.n, x.A, x.lda, &x.info)},
      {"getrf_nopiv_gpu", kLuWithoutPivots, kFactor, kDevice, getrf,
       GABBRO_CALL(getrf_nopiv_gpu, x.m, x.n, x.A, x.lda, &x.info)},
      {"getrs_nopiv_gpu", kLuWithoutPivots, kSolve, kDevice, getrs + List{{&A::ldb, 7}},
       GABBRO_CALL(getrs_nopiv_gpu, trans(x), x.n, x.nrhs, x.A, x.lda, x.B, x.ldb, &x.info)},
      {"gesv_nopiv_gpu", kLuWithoutPivots, kBoth, kDevice, gesv + List{{&A::ldb, 6}},
       GABBRO_CALL(gesv_nopiv_gpu, x.n, x.nrhs, x.A, x.lda, x.B, x.ldb, &x.info)},

      {"potrf", kCholesky, kFactor, kHost, potrf, GABBRO_CALL(potrf, uplo(x), x.n, x.A, x.lda, &x.info)},
      {"potrf_gpu", kCholesky, kFactor, kDevice, potrf,
       GABBRO_CALL(potrf_gpu, uplo(x), x.n, x.A, x.lda, &x.info)},
      {"potrf_native", kCholesky, kFactor, kDevice, potrf,
       GABBRO_CALL(potrf_native, uplo(x), x.n, x.A, x.lda, &x.info)},
      {"potrf_expert_gpu", kCholesky, kFactor, kDevice, potrf + List{{&A::nb, 6}, {&A::mode, 7}},
       GABBRO_CALL(potrf_expert_gpu, uplo(x), x.n, x.A, x.lda, &x.info, x.nb, mode(x))},
      {"potrf_expert_gpu_work", kCholesky, kFactor, kDevice,
       potrf + List{{&A::mode, 6}, {&A::nb, 7}, {&A::recnb, 8}},
       GABBRO_CALL(potrf_expert_gpu_work, uplo(x), x.n, x.A, x.lda, &x.info, mode(x), x.nb, x.recnb,
                   GABBRO_WORKSPACE, x.events.data(), x.queues.data())},
      {"potrs_gpu", kCholesky, kSolve, kDevice, potrs,
       GABBRO_CALL(potrs_gpu, uplo(x), x.n, x.nrhs, x.A, x.lda, x.B, x.ldb, &x.info)},
      {"potrs_expert_gpu_work", kCholesky, kSolve, kDevice, potrs,
       GABBRO_CALL(potrs_expert_gpu_work, uplo(x), x.n, x.nrhs, x.A, x.lda, x.B, x.ldb, &x.info,
                   GABBRO_WORKSPACE, x.queues[0])},
      {"posv", kCholesky, kBoth, kHost, potrs,
       GABBRO_CALL(posv, uplo(x), x.n, x.nrhs, x.A, x.lda, x.B, x.ldb, &x.info)},
      {"posv_gpu", kCholesky, kBoth, kDevice, potrs,
       GABBRO_CALL(posv_gpu, uplo(x), x.n, x.nrhs, x.A, x.lda, x.B, x.ldb, &x.info)},
      {"potrf_m", kCholesky, kFactor, kHost, potrf + ngpu,
       GABBRO_CALL(potrf_m, x.ngpu, uplo(x), x.n, x.A, x.lda, &x.info)},
      {"potrs_m", kCholesky, kSolve, kHost, potrs_ngpu,
       GABBRO_CALL(potrs_m, x.ngpu, uplo(x), x.n, x.nrhs, x.A, x.lda, x.B, x.ldb, &x.info)},
      {"potrf_mgpu", kCholesky, kFactor, kHost, potrf + ngpu,
       GABBRO_CALL_ON_PARTS(potrf_mgpu, x.n, for_cholesky(x), uplo(x), x.n, parts, ld, &x.info)},
      {"potrs_mgpu", kCholesky, kSolve, kHost, potrs_ngpu,
       GABBRO_CALL_ON_PARTS(potrs_mgpu, x.n, for_cholesky(x), uplo(x), x.n, x.nrhs, parts, ld, x.B, x.ldb,
                            &x.info)},
  };
}

/// Replaces each route that takes the option by one for each of its values.
std::vector<Route> with_each(const std::vector<Route>& routes, int Arguments::* option,
                             const std::vector<std::pair<const char*, int>>& values) {
  std::vector<Route> result;
  for (const Route& route : routes) {
    if (!route.takes(option)) {
      result.push_back(route);
      continue;
    }
    for (const auto& [name, value] : values) {
      result.push_back(route);
      result.back().name += text(' ', name);
      result.back().options.*option = value;
    }
  }
  return result;
}

Reference input_for(const Route& route, Precision precision, const Dense& a) {
  if (route.task != Task::kSolve) {
    return {a, Pivots(route.method == Method::kLu ? std::min(a.rows(), a.cols()) : 0, kPivotGuard)};
  }
  if (route.method == Method::kCholesky) return lapack_cholesky(precision, a, route.part());
  Reference lu = lapack_lu(precision, a);
  if (route.method == Method::kLuWithoutPivots) lu.pivots.clear();
  return lu;
}

}  // namespace

bool Route::takes(int Arguments::* argument) const {
  return std::ranges::any_of(checked, [&](const Checked& entry) { return entry.argument == argument; });
}

Part Route::part() const {
  if (method != Method::kCholesky) return Part::kAll;
  return options.uplo == MagmaLower ? Part::kLower : Part::kUpper;
}

const std::vector<Route>& all_routes() {
  static const std::vector<Route> all = [] {
    std::vector<Route> list =
        with_each(routines(), &Arguments::uplo, {{"lower", MagmaLower}, {"upper", MagmaUpper}});
    list =
        with_each(list, &Arguments::trans, {{"N", MagmaNoTrans}, {"T", MagmaTrans}, {"C", MagmaConjTrans}});
    return with_each(list, &Arguments::mode, {{"hybrid", MagmaHybrid}, {"native", MagmaNative}});
  }();
  return all;
}

std::vector<Route> routes(Method method) {
  std::vector<Route> list = all_routes();
  std::erase_if(list, [=](const Route& route) { return route.method != method; });
  return list;
}

std::vector<Route> routes(Method method, Task task) {
  std::vector<Route> list = routes(method);
  std::erase_if(list, [=](const Route& route) { return route.task != task; });
  return list;
}

const Route& route_named(std::string_view name) {
  const auto found = std::ranges::find(all_routes(), name, &Route::name);
  require_that(found != all_routes().end(), "there is no route ", name);
  return *found;
}

Call::Call(const Route& route, Precision precision, const Dense& a, const Dense& b, Layout layout)
    : route_(route),
      a_(a),
      b_(b),
      input_(input_for(route, precision, a)),
      A_(precision, input_.packed, route.place, layout, route.part()),
      B_(precision, b, route.task == Task::kFactor ? Place::kHost : route.place, layout),
      ipiv_(input_.pivots.size() + 2, kPivotGuard),
      arguments_(route.options) {
  std::ranges::copy(input_.pivots, ipiv_.begin() + 1);
  Arguments& x = arguments_;
  if (route.takes(&Arguments::ngpu) && settings().devices.value_or(1) < x.ngpu) settings().devices = x.ngpu;
  x.precision = precision;
  x.m = static_cast<int>(a.rows());
  x.n = static_cast<int>(a.cols());
  x.nrhs = static_cast<int>(b.cols());
  x.A = A_.data();
  x.lda = A_.ld();
  x.B = B_.data();
  x.ldb = B_.ld();
  x.ipiv = &ipiv_[1];
  const Tuning tuned = with_scalar(precision, []<class T>(T) { return tuning<T>(); });
  x.nb = static_cast<int>(route.method == Method::kCholesky ? tuned.cholesky_layout_blocks.at(x.n)
                                                            : tuned.lu_layout_blocks.at(x.n));
}

int Call::run() {
  const int returned = route_.call(arguments_);
  require_that(returned == arguments_.info, "it returned ", returned, " but stored ", arguments_.info);
  return returned;
}

void Call::run_and_check() {
  require_info(run(), 0);
  require_results();
}

void Call::require_results() const {
  const Factors result = factors();
  if (route_.task == Task::kSolve) {
    A_.require_unchanged();
    require_equal(result.pivots, input_.pivots);
  } else {
    require_factors(a_, result, arguments_.precision, route_.part());
  }
  if (route_.task == Task::kFactor) return;

  // The solution is exact for a matrix within a multiple of P^T |L| |U| of A.
  Dense scale = magnitudes(result.left) * magnitudes(result.right);
  for (Index j = 0; j < scale.cols(); ++j) {
    for (Index k = std::ssize(result.pivots) - 1; k >= 0; --k)
      std::swap(scale(k, j), scale(result.pivots[k] - 1, j));
  }
  const Dense x = solution();
  require_finite(x);
  require_close("A X", transposed_as_asked(a_) * x, b_, transposed_as_asked(scale) * magnitudes(x),
                2 * a_.rows(), arguments_.precision);
}

void Call::require_unchanged() const {
  A_.require_unchanged();
  B_.require_unchanged();
  require_equal(pivots(), input_.pivots);
}

Pivots Call::pivots() const {
  require_that(ipiv_.front() == kPivotGuard && ipiv_.back() == kPivotGuard, "a guard of ipiv was written");
  return {ipiv_.begin() + 1, ipiv_.end() - 1};
}

Factors Call::factors() const {
  return route_.method == Method::kCholesky ? cholesky_factors(packed(), route_.part())
                                            : lu_factors(packed(), pivots());
}

Dense Call::transposed_as_asked(const Dense& matrix) const {
  if (arguments_.trans == MagmaNoTrans) return matrix;
  return arguments_.trans == MagmaTrans ? transpose(matrix) : conjugate_transpose(matrix);
}

}  // namespace gabbro::testing::unit
