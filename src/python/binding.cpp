// gabbro._core: hands DLPack arrays to the calls of gabbro/stacks.h. The package has checked the shapes and
// types, and made the results.

#include <gabbro/stacks.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>

namespace nb = nanobind;

namespace {

using Input = nb::ndarray<nb::ro>;
using Result = nb::ndarray<>;

/// Lets an array stand where a call takes a stack.
class Stack {
 public:
  explicit Stack(const Input& array)
      : stack_{array.data(), static_cast<int>(array.ndim()), array.shape_ptr(), array.stride_ptr()} {}
  operator const gabbro_stack_t*() const { return &stack_; }  // NOLINT(google-explicit-constructor)

 private:
  gabbro_stack_t stack_;
};

/// Neither CUDA nor the library's threads survive a fork.
void require_first_process() {
  static const pid_t starter = getpid();
  if (getpid() != starter)
    throw std::runtime_error(
        "gabbro cannot be used in a child that was forked after its first use; start "
        "processes by 'spawn' or 'forkserver'");
}

const char* started_backend() {
  require_first_process();
  const char* const name = gabbro_backend_name();
  if (name == nullptr) throw std::runtime_error(gabbro_last_error());
  return name;
}

/// A queue on the caller's stream, or for a negative device the default one.
class CallersQueue {
 public:
  CallersQueue(int device, std::uintptr_t stream) {
    require_first_process();
    if (device < 0) return;
    if (std::string_view(started_backend()) != "cuda")
      throw std::runtime_error("an array is on a GPU, but gabbro is running on its host back end");
    magma_getdevice(&previous_);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): array libraries give a stream as a number
    magma_queue_create_from_cuda(device, reinterpret_cast<cudaStream_t>(stream), nullptr, nullptr, &queue_);
    if (queue_ == nullptr) throw std::runtime_error(gabbro_last_error());
  }
  CallersQueue(const CallersQueue&) = delete;
  CallersQueue& operator=(const CallersQueue&) = delete;
  ~CallersQueue() {
    if (queue_ == nullptr) return;
    if (magma_queue_get_device(queue_) != previous_) magma_setdevice(previous_);
    magma_queue_destroy(queue_);
  }

  [[nodiscard]] magma_queue_t get() const { return queue_; }

 private:
  magma_queue_t queue_ = nullptr;
  magma_device_t previous_ = 0;
};

/// Runs `routine(call)` without the GIL. `setting` is the precision, check_finite, the device and the stream.
/// Returns the status, the member and rcond, or raises for a negative status.
template <class Routine>
nb::tuple run(const nb::tuple& setting, const Routine& routine) {
  gabbro_stack_call_t call{static_cast<gabbro_precision_t>(nb::cast<int>(setting[0])),
                           nb::cast<bool>(setting[1]) ? MagmaTrue : MagmaFalse, nullptr, 0, 1};
  const auto device = nb::cast<int>(setting[2]);
  const auto stream = nb::cast<std::uintptr_t>(setting[3]);
  magma_int_t status = 0;
  {
    const nb::gil_scoped_release released;
    const CallersQueue queue(device, stream);
    call.queue = queue.get();
    status = routine(&call);
    if (status == MAGMA_ERR_ILLEGAL_VALUE) started_backend();  // A bad setting is no fault of the arguments.
    if (status == MAGMA_ERR_NAN) throw std::invalid_argument("array must not contain infs or NaNs");
    if (status == MAGMA_ERR_ILLEGAL_VALUE || status == MAGMA_ERR_INTERNAL_LIMIT ||
        (status < 0 && status > MAGMA_ERR))
      throw std::invalid_argument(gabbro_last_error());
    if (status < 0 && status != MAGMA_ERR_HOST_ALLOC && status != MAGMA_ERR_DEVICE_ALLOC)
      throw std::runtime_error(gabbro_last_error());
  }
  if (status >= 0) return nb::make_tuple(status, call.member, call.rcond);
  PyErr_SetString(PyExc_MemoryError, gabbro_last_error());
  throw nb::python_error();
}

magma_uplo_t triangle(bool lower) { return lower ? MagmaLower : MagmaUpper; }
int32_t* integers(const Result& array) { return static_cast<int32_t*>(array.data()); }
/// An empty result is one that is not wanted.
void* if_wanted(const Result& array) { return array.size() == 0 ? nullptr : array.data(); }

}  // namespace

NB_MODULE(_core, module) {
  using Call = gabbro_stack_call_t*;
  using Setting = const nb::tuple&;
  using In = const Input&;
  using Out = const Result&;

  module.attr("version") = GABBRO_VERSION;
  module.attr("largest_eigh") = std::min(GABBRO_HEEV_BATCHED_MAX_N, GABBRO_HEGV_BATCHED_MAX_N);
  module.attr("most_svd_entries") = GABBRO_GESVD_BATCHED_MAX_ENTRIES;
  module.def("backend", started_backend);
  module.def("release_memory", [] {
    const nb::gil_scoped_release released;
    started_backend();
    if (magma_init() == MAGMA_SUCCESS) magma_finalize();
  });

  module.def("solve", [](Setting setting, In A, In B, Out X, bool positive, bool lower) {
    return run(setting, [&](Call call) {
      return gabbro_stack_solve(call, positive ? triangle(lower) : MagmaFull, Stack(A), Stack(B), X.data());
    });
  });
  module.def("inv", [](Setting setting, In A, Out X) {
    return run(setting, [&](Call call) { return gabbro_stack_inverse(call, Stack(A), X.data()); });
  });
  module.def("lu_factor", [](Setting setting, In A, Out LU, Out pivots) {
    return run(setting, [&](Call call) {
      return gabbro_stack_lu_factor(call, Stack(A), LU.data(), integers(pivots));
    });
  });
  module.def("lu_solve", [](Setting setting, In LU, In B, In pivots, Out X, int trans) {
    return run(setting, [&](Call call) {
      return gabbro_stack_lu_solve(call, static_cast<magma_trans_t>(MagmaNoTrans + trans), Stack(LU),
                                   Stack(pivots), Stack(B), X.data());
    });
  });
  module.def("cho_factor", [](Setting setting, In A, Out factor, bool lower) {
    return run(setting, [&](Call call) {
      return gabbro_stack_cholesky_factor(call, triangle(lower), Stack(A), factor.data());
    });
  });
  module.def("cho_solve", [](Setting setting, In factor, In B, Out X, bool lower) {
    return run(setting, [&](Call call) {
      return gabbro_stack_cholesky_solve(call, triangle(lower), Stack(factor), Stack(B), X.data());
    });
  });
  module.def("qr", [](Setting setting, In A, Out Q, Out R, Out reflectors, Out tau, int64_t inner) {
    return run(setting, [&](Call call) {
      return gabbro_stack_qr(call, Stack(A), inner, if_wanted(Q), if_wanted(R), if_wanted(reflectors),
                             if_wanted(tau));
    });
  });
  module.def("lstsq", [](Setting setting, In A, In B, Out X, Out ranks, double cutoff) {
    return run(setting, [&](Call call) {
      return gabbro_stack_least_squares(call, Stack(A), Stack(B), cutoff, X.data(), integers(ranks));
    });
  });
  module.def("eigh", [](Setting setting, In A, In B, Out W, Out V, int type, bool lower) {
    return run(setting, [&](Call call) {
      const Stack second(B);
      return gabbro_stack_eigen(call, type, triangle(lower), Stack(A),
                                type == 0 ? nullptr : static_cast<const gabbro_stack_t*>(second), W.data(),
                                if_wanted(V));
    });
  });
  module.def("svd", [](Setting setting, In A, Out U, Out S, Out VT, bool full) {
    return run(setting, [&](Call call) {
      return gabbro_stack_svd(call, Stack(A), full ? MagmaTrue : MagmaFalse, if_wanted(U), S.data(),
                              if_wanted(VT));
    });
  });
}
