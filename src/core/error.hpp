#pragma once

#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/scalar.hpp"
#include "magma_types.h"

namespace gabbro {

/// A failure on its way to a front door, which reports it as `code`: minus the position of a bad
/// argument, or one of the MAGMA_ERR values.
class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& cause) : std::runtime_error(cause), code_(code) {}
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

/// In a catch block: returns use(code, cause) for what was thrown. It allocates nothing itself.
auto with_current_failure(const auto& use) {
  try {
    throw;
  } catch (const Error& error) {
    return use(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return use(MAGMA_ERR_HOST_ALLOC, "out of host memory");
  } catch (const std::exception& error) {
    return use(MAGMA_ERR_UNKNOWN, error.what());
  } catch (...) {
    return use(MAGMA_ERR_UNKNOWN, "unknown failure");
  }
}

/// Narrows a size for a library that takes 32-bit ones.
inline int narrow(Index value) {
  if (!std::in_range<int>(value)) {
    throw Error(MAGMA_ERR_INTERNAL_LIMIT, "a size of " + std::to_string(value) + " does not fit in 32 bits");
  }
  return static_cast<int>(value);
}

}  // namespace gabbro
