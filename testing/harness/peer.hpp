/// cuSOLVER, timed on the same data as Gabbro.
#pragma once

#include <memory>

#include "testing/harness/measure.hpp"

namespace gabbro::testing {

class Peer {
 public:
  virtual ~Peer() = default;

  /// The faster of cuSOLVER's legacy and 64-bit routines, for a trial in device memory. Allocating the
  /// workspace and moving the pivots are not timed. Throws std::runtime_error if neither can run it.
  virtual Result measure(Stopwatch& stopwatch, const Trial& trial) = 0;

  /// Its LU with refinement, for a solve in double precision: classical from FP32, or GMRES from FP16. None
  /// if it cannot run the trial.
  virtual std::optional<Result> measure_refinement(Stopwatch& stopwatch, const Trial& trial,
                                                   bool from_half) = 0;
};

/// Needs a Device that is a GPU.
std::unique_ptr<Peer> make_peer();

}  // namespace gabbro::testing
