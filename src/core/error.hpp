#pragma once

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

/// Narrows a size for a library that takes 32-bit ones.
inline int narrow(Index value) {
  if (!std::in_range<int>(value)) {
    throw Error(MAGMA_ERR_INTERNAL_LIMIT, "a size of " + std::to_string(value) + " does not fit in 32 bits");
  }
  return static_cast<int>(value);
}

}  // namespace gabbro
