#include <magma_v2.h>

#include <array>
#include <deque>
#include <memory>

#include "testing/harness/device.hpp"
#include "testing/harness/runners.hpp"

namespace gabbro::testing {
namespace {

class MultiDeviceCall {
 public:
  MultiDeviceCall(const Problem& problem, Mode mode) : problem_(problem), dealt_(mode == Mode::mgpu) {
    if (dealt_) allocate_parts();
  }

  void deal() {
    if (!dealt_) return;
    const View& a = problem_.a;
    const auto set = [&](auto... routines) {
      call(routines..., ngpu_, a.rows, a.cols, block_size(), a.data, a.ld, parts(), ld_, queues_.data());
    };
    by_rows() ? set(GABBRO_SDCZ(magma_, setmatrix_1D_row_bcyclic))
              : set(GABBRO_SDCZ(magma_, setmatrix_1D_col_bcyclic));
  }

  void run() {
    info_ = 0;
    if (problem_.factors()) factor();
    if (problem_.solves() && info_ == 0) solve();
  }

  Index collect() {
    require_success(info_, "run " + routine_name(problem_));
    if (!dealt_) return info_;
    const View& a = problem_.a;
    const auto get = [&](auto... routines) {
      call(routines..., ngpu_, a.rows, a.cols, block_size(), parts(), ld_, a.data, a.ld, queues_.data());
    };
    by_rows() ? get(GABBRO_SDCZ(magma_, getmatrix_1D_row_bcyclic))
              : get(GABBRO_SDCZ(magma_, getmatrix_1D_col_bcyclic));
    return info_;
  }

 private:
  template <class... Arguments>
  void call(Arguments... arguments) const {
    call_for(problem_.a.precision, arguments...);
  }

  bool is_cholesky() const { return problem_.method == Method::cholesky; }
  bool by_rows() const { return is_cholesky() && problem_.uplo == 'L'; }
  AnyPointer parts() { return {static_cast<void*>(parts_.data())}; }

  Index block_size() const {
    const View& a = problem_.a;
    if (problem_.is_orthogonal())
      return call_for(a.precision, GABBRO_SDCZ(magma_get_, geqrf_nb), a.rows, a.cols);
    return is_cholesky() ? call_for(a.precision, GABBRO_SDCZ(magma_get_, potrf_nb), a.rows)
                         : call_for(a.precision, GABBRO_SDCZ(magma_get_, getrf_nb), a.rows, a.cols);
  }

  void allocate_parts() {
    const View& a = problem_.a;
    const Index most = (1 + (by_rows() ? a.rows : a.cols) / (block_size() * ngpu_)) * block_size();
    magma_device_t callers = 0;
    magma_getdevice(&callers);
    for (int device = 0; device < ngpu_; ++device) {
      magma_setdevice(device);
      const View part = rooms_.emplace_back(Memory::device)
                            .matrix(a.precision, by_rows() ? most : a.rows, by_rows() ? a.cols : most);
      parts_.at(device) = part.data;
      ld_ = part.ld;
    }
    magma_setdevice(callers);
  }

  void factor() {
    const View& a = problem_.a;
    const magma_uplo_t uplo = magma_uplo_const(problem_.uplo);
    if (problem_.is_orthogonal()) {
      dealt_
          ? call(GABBRO_SDCZ(magma_, geqrf2_mgpu), ngpu_, a.rows, a.cols, parts(), ld_, problem_.tau, &info_)
          : call(GABBRO_SDCZ(magma_, geqrf_m), ngpu_, a.rows, a.cols, a.data, a.ld, problem_.tau, nullptr,
                 std::max<Index>(a.cols, 1), &info_);
    } else if (is_cholesky()) {
      dealt_ ? call(GABBRO_SDCZ(magma_, potrf_mgpu), ngpu_, uplo, a.rows, parts(), ld_, &info_)
             : call(GABBRO_SDCZ(magma_, potrf_m), ngpu_, uplo, a.rows, a.data, a.ld, &info_);
    } else {
      dealt_
          ? call(GABBRO_SDCZ(magma_, getrf_mgpu), ngpu_, a.rows, a.cols, parts(), ld_, problem_.pivots,
                 &info_)
          : call(GABBRO_SDCZ(magma_, getrf_m), ngpu_, a.rows, a.cols, a.data, a.ld, problem_.pivots, &info_);
    }
  }

  void solve() {
    const View& b = problem_.b;
    const AnyPointer factors = dealt_ ? parts() : problem_.a.data;
    const Index ld = dealt_ ? ld_ : problem_.a.ld;
    const auto potrs = [&](auto... routines) {
      call(routines..., ngpu_, magma_uplo_const(problem_.uplo), b.rows, b.cols, factors, ld, b.data, b.ld,
           &info_);
    };
    const auto getrs = [&](auto... routines) {
      call(routines..., ngpu_, magma_trans_const(problem_.trans), b.rows, b.cols, factors, ld,
           problem_.pivots, b.data, b.ld, &info_);
    };
    if (is_cholesky()) {
      dealt_ ? potrs(GABBRO_SDCZ(magma_, potrs_mgpu)) : potrs(GABBRO_SDCZ(magma_, potrs_m));
    } else {
      dealt_ ? getrs(GABBRO_SDCZ(magma_, getrs_mgpu)) : getrs(GABBRO_SDCZ(magma_, getrs_m));
    }
  }

  Problem problem_;
  bool dealt_;
  int ngpu_ = magma_num_gpus();
  std::deque<Buffer> rooms_;
  std::array<void*, MagmaMaxGPUs> parts_{};
  Index ld_ = 1;
  /// Null, for each device's default stream.
  std::array<magma_queue_t, MagmaMaxGPUs> queues_{};
  magma_int_t info_ = 0;
};

}  // namespace

Runner multi_device_runner(const Problem& problem, Mode mode) {
  const auto call = std::make_shared<MultiDeviceCall>(problem, mode);
  return {.name = mode_name(mode),
          .run = [call] { call->run(); },
          .finish = [call] { return call->collect(); },
          .prepare = [call] { call->deal(); }};
}

}  // namespace gabbro::testing
