#include "api/door.hpp"

#include <array>
#include <cstdio>
#include <format>
#include <string>

namespace gabbro {
namespace {

// A plain array, so that reporting cannot fail and calls from static destructors find it intact.
thread_local std::array<char, 512> last_cause{};

}  // namespace

int report_failure(const char* routine, int code, const char* cause) noexcept {
  std::snprintf(last_cause.data(), last_cause.size(), "%s", cause);
  std::fprintf(stderr, "gabbro: %s: %s (info = %d)\n", routine, cause, code);
  return code;
}

void reject_argument(int position, const char* name, long long value) {
  throw Error(-position, std::format("argument {}, {} = {}, is not valid", position, name, value));
}

magma_int_t report_exception(const char* routine) noexcept {
  return with_current_failure(
      [&](int code, const char* cause) { return report_failure(routine, code, cause); });
}

const char* last_error() noexcept { return last_cause.data(); }

}  // namespace gabbro
