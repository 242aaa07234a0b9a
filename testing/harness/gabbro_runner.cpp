#include <magma_v2.h>

#include <array>
#include <memory>

#include "testing/harness/device.hpp"
#include "testing/harness/qr.hpp"

namespace gabbro::testing {
namespace {

/// What the caller of a `_work` routine provides.
struct Workspace {
  Workspace() {
    magma_device_t current = 0;
    magma_getdevice(&current);
    for (magma_queue_t& queue : queues) magma_queue_create(current, &queue);
    for (magma_event_t& event : events) magma_event_create(&event);
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    for (magma_event_t event : events) magma_event_destroy(event);
    for (magma_queue_t queue : queues) magma_queue_destroy(queue);
  }

  /// Calls `routine(host, &host_bytes, device, &device_bytes)` for its sizes and then in earnest, and waits.
  /// The buffers grow in the warm-up, and so not in a timed run.
  template <class Routine>
  void call(Routine routine) {
    magma_int_t host_bytes = -1;
    magma_int_t device_bytes = -1;
    if (routine(AnyPointer{}, &host_bytes, AnyPointer{}, &device_bytes) != 0) return;
    routine(host.reserve(host_bytes), &host_bytes, device.reserve(device_bytes), &device_bytes);
    for (magma_queue_t queue : queues) magma_queue_sync(queue);
  }

  std::array<magma_queue_t, 2> queues{};
  std::array<magma_event_t, 2> events{};
  Buffer host{Memory::host};
  Buffer device{Memory::device};
};

/// Maps a Problem and a Mode to the C interface.
class Call {
 public:
  Call(const Problem& problem, Mode mode, Index block_size)
      : problem_(problem),
        mode_(mode),
        panels_(mode == Mode::work_native ? MagmaNative : MagmaHybrid),
        uplo_(magma_uplo_const(problem.uplo)),
        trans_(magma_trans_const(problem.trans)),
        block_size_(block_size > 0 ? block_size : default_block_size()) {
    if (mode == Mode::work_hybrid || mode == Mode::work_native) work_ = std::make_unique<Workspace>();
  }

  void run() {
    if (problem_.steps == Steps::both && (takes_host_memory(mode_) || mode_ == Mode::gpu)) return drive();
    info_ = 0;
    if (problem_.factors()) problem_.method == Method::cholesky ? factor_cholesky() : factor_lu();
    if (problem_.solves() && info_ == 0) solve();
  }

  Index info() const { return info_; }

 private:
  static constexpr int kLuInnerBlock = 32;
  static constexpr int kCholeskyInnerBlock = 128;

  template <class... Arguments>
  magma_int_t call(Arguments... arguments) const {
    return call_for(problem_.a.precision, arguments...);
  }

  Index default_block_size() const {
    const View& a = problem_.a;
    if (problem_.method == Method::cholesky) return call(GABBRO_SDCZ(magma_get_, potrf_nb), a.rows);
    if (mode_ == Mode::work_native) return call(GABBRO_SDCZ(magma_get_, getrf_native_nb), a.rows, a.cols);
    return call(GABBRO_SDCZ(magma_get_, getrf_nb), a.rows, a.cols);
  }

  void factor_lu() {
    const View& a = problem_.a;
    const auto factor = [&](auto s, auto d, auto c, auto z, auto... rest) {
      return call(s, d, c, z, a.rows, a.cols, a.data, a.ld, rest...);
    };
    if (problem_.method == Method::lu_nopiv) {
      mode_ == Mode::host ? factor(GABBRO_SDCZ(magma_, getrf_nopiv), &info_)
                          : factor(GABBRO_SDCZ(magma_, getrf_nopiv_gpu), &info_);
    } else if (is_half(mode_)) {
      const auto routine = mode_ == Mode::half ? magma_htgetrf_gpu : magma_hgetrf_gpu;
      factor(routine, routine, routine, routine, problem_.pivots, &info_);
    } else if (mode_ == Mode::host) {
      factor(GABBRO_SDCZ(magma_, getrf), problem_.pivots, &info_);
    } else if (mode_ == Mode::gpu) {
      factor(GABBRO_SDCZ(magma_, getrf_gpu), problem_.pivots, &info_);
    } else if (mode_ == Mode::native) {
      factor(GABBRO_SDCZ(magma_, getrf_native), problem_.pivots, &info_);
    } else if (mode_ == Mode::hybrid) {
      factor(GABBRO_SDCZ(magma_, getrf_gpu_expert), problem_.pivots, &info_, block_size_, panels_);
    } else {
      work_->call([&](auto... space) {
        return factor(GABBRO_SDCZ(magma_, getrf_expert_gpu_work), problem_.pivots, &info_, panels_,
                      block_size_, kLuInnerBlock, space..., work_->events.data(), work_->queues.data());
      });
    }
  }

  void factor_cholesky() {
    const View& a = problem_.a;
    const auto factor = [&](auto s, auto d, auto c, auto z, auto... rest) {
      return call(s, d, c, z, uplo_, a.rows, a.data, a.ld, &info_, rest...);
    };
    if (mode_ == Mode::host) {
      factor(GABBRO_SDCZ(magma_, potrf));
    } else if (is_half(mode_)) {
      factor(magma_shpotrf_gpu, magma_shpotrf_gpu, magma_shpotrf_gpu, magma_shpotrf_gpu);
    } else if (mode_ == Mode::gpu) {
      factor(GABBRO_SDCZ(magma_, potrf_gpu));
    } else if (mode_ == Mode::native) {
      factor(GABBRO_SDCZ(magma_, potrf_native));
    } else if (mode_ == Mode::hybrid) {
      factor(GABBRO_SDCZ(magma_, potrf_expert_gpu), block_size_, panels_);
    } else {
      work_->call([&](auto... space) {
        return factor(GABBRO_SDCZ(magma_, potrf_expert_gpu_work), panels_, block_size_, kCholeskyInnerBlock,
                      space..., work_->events.data(), work_->queues.data());
      });
    }
  }

  void solve() {
    const View& a = problem_.a;
    const View& b = problem_.b;
    const auto unpivoted = [&](auto s, auto d, auto c, auto z, auto option, auto... rest) {
      return call(s, d, c, z, option, a.rows, b.cols, a.data, a.ld, b.data, b.ld, &info_, rest...);
    };
    const auto pivoted = [&](auto s, auto d, auto c, auto z, auto... rest) {
      return call(s, d, c, z, trans_, a.rows, b.cols, a.data, a.ld, problem_.pivots, b.data, b.ld, &info_,
                  rest...);
    };
    if (problem_.method == Method::lu_nopiv) {
      unpivoted(GABBRO_SDCZ(magma_, getrs_nopiv_gpu), trans_);
    } else if (!work_) {
      problem_.method == Method::lu ? pivoted(GABBRO_SDCZ(magma_, getrs_gpu))
                                    : unpivoted(GABBRO_SDCZ(magma_, potrs_gpu), uplo_);
    } else {
      work_->call([&](auto... space) {
        return problem_.method == Method::lu
                   ? pivoted(GABBRO_SDCZ(magma_, getrs_expert_gpu_work), panels_, space..., work_->queues[0])
                   : unpivoted(GABBRO_SDCZ(magma_, potrs_expert_gpu_work), uplo_, space..., work_->queues[0]);
      });
    }
  }

  void drive() {
    const View& a = problem_.a;
    const View& b = problem_.b;
    const auto gesv = [&](auto... routines) {
      return call(routines..., a.rows, b.cols, a.data, a.ld, problem_.pivots, b.data, b.ld, &info_);
    };
    const auto posv = [&](auto... routines) {
      return call(routines..., uplo_, a.rows, b.cols, a.data, a.ld, b.data, b.ld, &info_);
    };
    if (is_rbt(mode_)) {
      call(GABBRO_SDCZ(magma_, gesv_rbt), mode_ == Mode::rbt ? MagmaTrue : MagmaFalse, a.rows, b.cols, a.data,
           a.ld, b.data, b.ld, &info_);
    } else if (problem_.method == Method::lu_nopiv) {
      call(GABBRO_SDCZ(magma_, gesv_nopiv_gpu), a.rows, b.cols, a.data, a.ld, b.data, b.ld, &info_);
    } else if (problem_.method == Method::lu) {
      mode_ == Mode::host ? gesv(GABBRO_SDCZ(magma_, gesv)) : gesv(GABBRO_SDCZ(magma_, gesv_gpu));
    } else {
      mode_ == Mode::host ? posv(GABBRO_SDCZ(magma_, posv)) : posv(GABBRO_SDCZ(magma_, posv_gpu));
    }
  }

  Problem problem_;
  Mode mode_;
  magma_mode_t panels_;
  magma_uplo_t uplo_;
  magma_trans_t trans_;
  Index block_size_;
  std::unique_ptr<Workspace> work_;
  magma_int_t info_ = 0;
};

}  // namespace

std::string mode_name(Mode mode) {
  constexpr std::array kNames{"host",      "gpu",       "native", "hybrid",    "work_hybrid", "work_native",
                              "pinned",    "m",         "mgpu",   "rbt",       "rbt_plain",   "half",
                              "half_sums", "classical", "gmres",  "automatic", "half_gmres",  "solve"};
  return kNames.at(static_cast<std::size_t>(mode));
}

Runner gabbro_runner(const Problem& problem, Mode mode, Index block_size) {
  if (is_mixed(mode)) return mixed_runner(problem, mode);
  if (mode == Mode::m || mode == Mode::mgpu) return multi_device_runner(problem, mode);
  if (problem.is_orthogonal()) return qr_runner(problem, mode);
  const auto call = std::make_shared<Call>(problem, mode == Mode::pinned ? Mode::host : mode, block_size);
  const auto finish = [call, name = routine_name(problem)] {
    require_success(call->info(), "run " + name);
    return call->info();
  };
  return {mode_name(mode), [call] { call->run(); }, finish};
}

}  // namespace gabbro::testing
