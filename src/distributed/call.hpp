#pragma once

// What libgabbro_mp, which knows MPI, asks of the core, which has the algorithms.

#include <string>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "distributed/grid.hpp"
#include "gabbro/mp_types.h"

namespace gabbro::distributed {

enum class Routine : std::uint8_t {
  kGetrf,
  kGetrs,
  kGesv,
  kPotrf,
  kPotrs,
  kPosv,
  kGeqrf,
  kUnmqr,
  kGels,
  kHetrd,
  kScatter,
  kGather,
  kMixedGesv
};

/// The most rows or columns of a descriptor, which keeps a round of blocks within 64 bits.
constexpr Index kLargestDealtSize = Index{1} << 40;

struct Submatrix {
  const void* local = nullptr;
  Index row = 1;
  Index col = 1;
  const gabbro_mp_descriptor_t* descriptor = nullptr;
};

/// The unchecked arguments of a routine of gabbro/mp.h. A square matrix's order is `n`, and nrhs is `k`.
struct Call {
  const char* name;
  Routine routine;
  char precision;
  Grid* grid = nullptr;
  int side = 0, uplo = 0, trans = 0;
  Index m = 0, n = 0, k = 0;
  /// B is also unmqr's C.
  Submatrix A{}, B{}, X{};
  const void *ipiv = nullptr, *tau = nullptr, *d = nullptr, *e = nullptr;
  int root = 0;
  const void* whole = nullptr;
  Index ld = 0;
  Index* iter = nullptr;
  gabbro_mp_workspace_t* query = nullptr;
  /// Another library takes the call if it is refused, or if gels meets a singular R, so neither is an error.
  bool has_fallback = false;
};

struct Outcome {
  Index info = 0;
  /// Then on every rank the caller's data is as it was.
  bool refused = false;
};

class Core {
 public:
  virtual Outcome serve(const Call& call) const noexcept = 0;
  [[nodiscard]] virtual const Settings& settings() const = 0;
  virtual void write_log(const std::string& line) const = 0;
  /// The door's report_failure.
  virtual int report_failure(const char* routine, int code, const char* cause) const noexcept = 0;

  /// In a catch block. It runs in the caller's library, whose own C++ runtime holds the exception.
  int report_exception(const char* routine) const noexcept {
    return with_current_failure(
        [&](int code, const char* cause) { return report_failure(routine, code, cause); });
  }

 protected:
  ~Core() = default;
};

}  // namespace gabbro::distributed

/// It is no part of the public interface.
extern "C" __attribute__((visibility("default"))) const gabbro::distributed::Core* gabbro_distributed_core();
