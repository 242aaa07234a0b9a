#pragma once

// The routines: how their arguments lie, which values LAPACK accepts, and from what size a GPU pays.

#include <array>
#include <string_view>

#include "lapack/call.hpp"

namespace gabbro::lapack {

/// A Fortran call: every argument by address, and then the lengths of its letters.
using Arguments = std::array<void*, 15>;

/// Sizes are those of double precision; the others count by their arithmetic.
struct Routine {
  Job job;
  /// A letter for each argument: m, n, k, r (nrhs); the matrices A, B, X and their leading dimensions a, b,
  /// x; P (ipiv), T (tau), W (work), w (lwork), . (other workspace); u (uplo), t (trans), s (side), d (diag);
  /// j (iter), i (info).
  std::string_view signature;
  /// The GPU is faster than 16 cores from this order, or from as much arithmetic in another shape.
  int least_order;
  /// The same for the number of products that each entry takes part in, which must pay for its transfer.
  int least_depth;
  /// The CPU's time, as a multiple of getrf's at the same order.
  double effort;

  [[nodiscard]] constexpr std::size_t info_position() const { return signature.size() - 1; }
};

namespace routines {
// clang-format off
inline constexpr Routine kGetrf    {Job::kGetrf,     "mnAaPi",          512, 128, 1};
inline constexpr Routine kGetrs    {Job::kGetrs,     "tnrAaPBbi",      1536, 512, 2};
inline constexpr Routine kGesv     {Job::kGesv,      "nrAaPBbi",        512, 256, 1};
inline constexpr Routine kGetri    {Job::kGetri,     "nAaPWwi",         512,   0, 3};
inline constexpr Routine kPotrf    {Job::kPotrf,     "unAai",           768,   0, 0.5};
inline constexpr Routine kPotrs    {Job::kPotrs,     "unrAaBbi",       1536, 512, 2};
inline constexpr Routine kPosv     {Job::kPosv,      "unrAaBbi",        768, 512, 0.5};
inline constexpr Routine kPotri    {Job::kPotri,     "unAai",           768,   0, 1};
inline constexpr Routine kTrtri    {Job::kTrtri,     "udnAai",          768,   0, 0.5};
inline constexpr Routine kLauum    {Job::kLauum,     "unAai",          1024,   0, 0.5};
inline constexpr Routine kGeqrf    {Job::kGeqrf,     "mnAaTWwi",        512,  64, 4};
inline constexpr Routine kGelqf    {Job::kGelqf,     "mnAaTWwi",        512,  64, 4};
inline constexpr Routine kUnmqr    {Job::kUnmqr,     "stmnkAaTBbWwi",   512, 256, 4};
inline constexpr Routine kUnmlq    {Job::kUnmlq,     "stmnkAaTBbWwi",   512, 256, 4};
inline constexpr Routine kUngqr    {Job::kUngqr,     "mnkAaTWwi",       512,  64, 4};
inline constexpr Routine kUnglq    {Job::kUnglq,     "mnkAaTWwi",       512,  64, 4};
inline constexpr Routine kGels     {Job::kGels,      "tmnrAaBbWwi",     512, 256, 4};
inline constexpr Routine kDsgesv   {Job::kMixedGesv, "nrAaPBbXx..ji",   768, 512, 0.5};
inline constexpr Routine kZcgesv   {Job::kMixedGesv, "nrAaPBbXx...ji",  768, 512, 0.5};
inline constexpr Routine kDsposv   {Job::kMixedPosv, "unrAaBbXx..ji",   768, 512, 0.3};
inline constexpr Routine kZcposv   {Job::kMixedPosv, "unrAaBbXx...ji",  768, 512, 0.3};
// clang-format on
}  // namespace routines

Call read_call(const Routine& routine, char precision, Integers integers, const Arguments& arguments);

/// Whether LAPACK would take it without calling xerbla. A workspace query is not valid.
bool is_valid(const Call& call);

struct Size {
  /// The cube of the order, or its like for another shape.
  double volume;
  /// What least_depth bounds.
  double depth;
};
Size size_of(const Call& call);

}  // namespace gabbro::lapack
