/// Runs one distributed routine on generated matrices, and checks it with random vectors at O(n^2) cost.
#pragma once

#include <optional>
#include <string>

#include "testing/distributed/dealt_matrix.hpp"

namespace gabbro::testing {

inline constexpr const char* kGridRoutines =
    "getrf getrf_nopiv getrs gesv mixed potrf potrs posv geqrf unmqr gels hetrd";

struct GridCase {
  std::string routine;
  Precision precision = Precision::d;
  /// A square matrix's order is `n`. `k` counts right-hand sides, or unmqr's reflectors.
  Index m = 0;
  Index n = 0;
  Index k = 1;
  char uplo = 'L';
  char trans = 'N';
  char side = 'L';
  Placement A{};
  /// Also unmqr's C.
  Placement B{};
  Placement X{};
  std::uint64_t seed = 1;
  /// The time is the least of these.
  int runs = 1;
  /// Also time one device's routine or cuSOLVER, on a grid of one rank.
  bool peer = false;

  /// One of a sequence that has every routine, precision and option, with sizes up to `largest`, ragged and
  /// unequal blocks, offsets, and ranks that hold nothing.
  static GridCase drawn(std::uint64_t seed, gabbro_mp_grid_t grid, Index largest);
  std::string describe() const;
};

struct GridResult {
  Index info = 0;
  /// The backward error over the order and the unit roundoff, as LAPACK's tests measure it.
  double error = 0;
  bool guards_hold = true;
  double seconds = 0;
  std::optional<double> peer_seconds;
  /// By all ranks; and the most that one takes.
  Index sent_bytes = 0;
  Index sent_messages = 0;
  Index workspace_bytes = 0;
  Index iter = 0;

  static constexpr double kTolerance = 30;
  bool passed() const { return info == 0 && error < kTolerance && guards_hold; }
};

GridResult run_case(gabbro_mp_grid_t grid, const GridCase& which);

}  // namespace gabbro::testing
