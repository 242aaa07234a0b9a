#include "lapack/dispatch.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "core/starting_effort.hpp"

namespace gabbro::lapack {
namespace {

/// What can be known without the core, which reads the variables again and reports any bad value.
struct Environment {
  bool chooses_backend = false;
  std::optional<double> least_volume;
  int log = -1;
};

constinit Environment the_environment;

void read_environment() {
  const auto variable = [](const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? "" : text;
  };
  const std::string_view backend = variable("GABBRO_BACKEND");
  the_environment.chooses_backend = !backend.empty() && backend != "auto";
  if (const std::string_view text = variable("GABBRO_MIN_SIZE"); !text.empty()) {
    int order = 0;
    if (std::from_chars(text.begin(), text.end(), order).ptr != text.end()) order = 0;
    the_environment.least_volume = 1.0 * order * order * order;
  }
  if (variable("GABBRO_LOG") != std::string_view("1")) return;
  const int file = open(variable("GABBRO_LOG_FILE"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  the_environment.log = file >= 0 ? file : STDERR_FILENO;
}

const Environment& environment() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_environment);
  return the_environment;
}

/// 0 while the libraries before this one are still being initialised.
const pid_t first_process = getpid();
constinit std::atomic<bool> has_no_gpu = false;
constinit std::atomic<decltype(&gabbro_serve_lapack)> core_entry = nullptr;
/// What large calls have cost on the CPU since the process started, or since the GPU last declined one.
constinit std::atomic<std::uint64_t> effort_spent = 0;
/// LAPACK's drivers call its other routines, whose effort must not count again.
constinit thread_local bool effort_is_counted = false;

Outcome run_in_core(const Call& call) {
  if (core_entry == nullptr) {
    // Without a driver, loading cuBLAS would be wasted time.
    if (!environment().chooses_backend && dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
      dlerror();
      return Outcome::kNoGpu;
    }
    void* const core = dlopen(GABBRO_CORE_SONAME, RTLD_NOW | RTLD_LOCAL);
    void* const entry = core == nullptr ? nullptr : dlsym(core, "gabbro_serve_lapack");
    if (entry == nullptr) {
      std::fprintf(stderr, "gabbro: LAPACK calls stay on the CPU: %s\n", dlerror());
      return Outcome::kNoGpu;
    }
    core_entry = reinterpret_cast<decltype(&gabbro_serve_lapack)>(entry);
  }
  return core_entry.load()(&call);
}

enum class Route : std::uint8_t {
  kServed,
  kLost,
  kSmall,
  kQuery,
  kInvalid,
  kUnknownIntegers,
  kForked,
  kNoGpu,
  kEarly,
  kDeclined
};
constexpr std::array kRouteNames{"served",
                                 "lost",
                                 "forwarded reason=small",
                                 "forwarded reason=query",
                                 "forwarded reason=invalid",
                                 "forwarded reason=unknown-integers",
                                 "forwarded reason=forked",
                                 "forwarded reason=no-gpu",
                                 "forwarded reason=early",
                                 "forwarded reason=declined"};

/// kServed if the core should be asked.
Route choose_route(const Routine& routine, const Call& call) {
  if (call.lwork == -1) return Route::kQuery;
  if (!is_valid(call)) return Route::kInvalid;
  const Environment& chosen = environment();
  const auto [volume, depth] = size_of(call);
  const bool is_single = call.precision == 's' || call.precision == 'c';
  const double cost = volume * (is_single ? 0.5 : 1) * (call.is_complex() ? 4 : 1);
  const double order = routine.least_order;
  if (chosen.least_volume ? volume < *chosen.least_volume
                          : cost < order * order * order || depth < routine.least_depth)
    return Route::kSmall;
  if (first_process != 0 && getpid() != first_process) return Route::kForked;
  if (has_no_gpu) return Route::kNoGpu;
  if (chosen.chooses_backend || chosen.least_volume || effort_spent >= kStartingEffort) return Route::kServed;
  // A program that does little must not wait for the GPU to start.
  if (effort_is_counted) return Route::kEarly;
  effort_spent += static_cast<std::uint64_t>(std::min(cost * routine.effort, 1.0 * kStartingEffort));
  return effort_spent >= kStartingEffort ? Route::kServed : Route::kEarly;
}

Route serve(const Call& call) {
  const Outcome outcome = run_in_core(call);
  if (outcome == Outcome::kServed) return Route::kServed;
  if (outcome == Outcome::kNoGpu) {
    has_no_gpu = true;
    return Route::kNoGpu;
  }
  effort_spent = 0;
  return outcome == Outcome::kLost ? Route::kLost : Route::kDeclined;
}

/// Calls the program's routine with -1 for one of its integers.
void call_with_minus_one(const OwnRoutine& own, const Routine& routine, Arguments arguments, char role,
                         void* info) {
  std::int64_t minus_one = -1;
  for (std::size_t i = 0; i < routine.signature.size(); ++i) {
    if (routine.signature[i] == role) arguments[i] = &minus_one;
  }
  arguments[routine.info_position()] = info;
  own(routine, arguments);
}

/// Runs a gesv as the program's getrf and getrs; false if it cannot. Some versions of OpenBLAS give a gesv
/// with few right-hand sides one thread, which takes far longer than the effort that is counted for it.
bool solve_in_steps(Symbol::Steps steps, const void* caller, const Call& call, const Arguments& arguments) {
  if (steps.factor == nullptr || call.nrhs == 0) return false;
  const std::optional<OwnRoutine> factor = steps.factor->own_routine(caller);
  const std::optional<OwnRoutine> solve = steps.solve->own_routine(caller);
  if (!factor || !solve || factor->integers != call.integers || solve->integers != call.integers)
    return false;
  std::array<void*, routines::kGesv.signature.size()> given{};
  std::copy_n(arguments.begin(), given.size(), given.begin());
  const auto [n, nrhs, A, lda, ipiv, B, ldb, info] = given;
  char as_it_is = 'N';
  (*factor)(steps.factor->routine, {n, n, A, lda, ipiv, info});
  if (call.integers.read(info) == 0)
    (*solve)(steps.solve->routine, {&as_it_is, n, nrhs, A, lda, ipiv, B, ldb, info});
  return true;
}

}  // namespace

int dispatch(Symbol& symbol, const void* caller, const Arguments& arguments) {
  const Routine& routine = symbol.routine;
  const std::optional<OwnRoutine> own = symbol.own_routine(caller);
  if (!own) {
    std::fprintf(stderr, "gabbro: %s: no other library defines it; link or load a LAPACK\n", symbol.name);
    Integers{false}.write(-1, arguments[routine.info_position()]);
    return 0;
  }
  const Call call = read_call(routine, symbol.precision, own->integers.value_or(Integers{false}), arguments);
  Route route = own->integers ? choose_route(routine, call) : Route::kUnknownIntegers;
  if (route == Route::kServed) route = serve(call);

  int result = 0;
  if (route == Route::kServed) {
    // LAPACK leaves the best lwork in work(1).
    std::int64_t unused_info = 0;
    if (routine.signature.ends_with("Wwi")) call_with_minus_one(*own, routine, arguments, 'w', &unused_info);
  } else if (route == Route::kLost) {
    // Programs count on xerbla to stop them, and many never look for a negative info.
    std::fprintf(stderr,
                 "gabbro: %s: the GPU failed with the results half written; xerbla hears of a bad lda\n",
                 symbol.name);
    call_with_minus_one(*own, routine, arguments, 'a', call.info);
  } else if (route == Route::kEarly) {
    const bool outer = std::exchange(effort_is_counted, true);
    if (!solve_in_steps(symbol.steps, caller, call, arguments)) result = (*own)(routine, arguments);
    effort_is_counted = outer;
  } else {
    result = (*own)(routine, arguments);
  }
  if (const int log = environment().log; log >= 0) {
    dprintf(log, "gabbro: %s size=%" PRId64 "x%" PRId64 " path=%s info=%" PRId64 "\n", symbol.name, call.m,
            call.n, kRouteNames[static_cast<std::size_t>(route)], call.integers.read(call.info));
  }
  return result;
}

}  // namespace gabbro::lapack
