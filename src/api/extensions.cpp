#include "api/solver_call.hpp"
#include "core/progress_callback.hpp"
#include "core/settings.hpp"
#include "gabbro/gabbro.h"
#include "runtime/timeline.hpp"

using namespace gabbro;

const char* gabbro_backend_name() {
  const char* name = nullptr;
  guarded(__func__, [&] { name = backend().name(); });
  return name;
}

const char* gabbro_last_error() { return last_error(); }

void gabbro_last_panels(magma_int_t* on_cpu, magma_int_t* on_device) {
  *on_cpu = static_cast<magma_int_t>(last_factorization().cpu_panels);
  *on_device = static_cast<magma_int_t>(last_factorization().device_panels);
}

magma_int_t gabbro_set_math(gabbro_math_t math) {
  return guarded(__func__, [&] {
    require(math == GabbroMathDefault || math == GabbroMathStrict, 1, "math", math);
    strict_math() = math == GabbroMathStrict;
  });
}

gabbro_math_t gabbro_get_math() {
  bool strict = false;
  guarded(__func__, [&] { strict = strict_math(); });
  return strict ? GabbroMathStrict : GabbroMathDefault;
}

void gabbro_set_progress(gabbro_progress_t callback, void* data) {
  ProgressCallback::current() = {callback, data};
}

void gabbro_timeline_start() { guarded(__func__, start_timeline); }

magma_int_t gabbro_timeline_write(const char* path) {
  return guarded(__func__, [&] {
    require(path != nullptr, 1, "path", 0);
    write_timeline(path);
  });
}
