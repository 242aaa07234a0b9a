#include "api/door.hpp"

#include <array>
#include <cstdio>
#include <string>

namespace gabbro {
namespace {

// A plain array, so that reporting cannot fail and calls from static destructors find it intact.
thread_local std::array<char, 512> last_cause{};

magma_int_t report(const char* routine, int code, const char* cause) noexcept {
  std::snprintf(last_cause.data(), last_cause.size(), "%s", cause);
  std::fprintf(stderr, "gabbro: %s: %s (info = %d)\n", routine, cause, code);
  return code;
}

}  // namespace

void reject_argument(int position, const char* name, long long value) {
  throw Error(-position, "argument " + std::to_string(position) + ", " + name + " = " +
                             std::to_string(value) + ", is not valid");
}

magma_int_t report_exception(const char* routine) noexcept {
  return with_current_failure([&](int code, const char* cause) { return report(routine, code, cause); });
}

const char* last_error() noexcept { return last_cause.data(); }

}  // namespace gabbro
