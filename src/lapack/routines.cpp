#include "lapack/routines.hpp"

#include <algorithm>

namespace gabbro::lapack {
namespace {

using enum Job;

/// As lsame, whatever the locale.
char capital(const void* letter) {
  const char value = *static_cast<const char*>(letter);
  return value >= 'a' && value <= 'z' ? static_cast<char>(value - 'a' + 'A') : value;
}

bool has_valid_letters(const Call& call) {
  const bool takes_both = call.job == kGetrs;
  const bool transposes = call.trans == 'T' && (takes_both || !call.is_complex());
  const bool adjoins = call.trans == 'C' && (takes_both || call.is_complex());
  return (call.trans == 'N' || transposes || adjoins) && (call.uplo == 'L' || call.uplo == 'U') &&
         (call.side == 'L' || call.side == 'R') && (call.diag == 'N' || call.diag == 'U');
}

bool has_valid_sizes(const Call& call) {
  const auto m = call.m, n = call.n, k = call.k;
  const auto holds = [&](std::int64_t a_rows, std::int64_t b_rows, std::int64_t work) {
    return call.A.ld >= a_rows && call.B.ld >= b_rows && call.lwork >= work;
  };
  const auto order = call.side == 'L' ? m : n;
  const auto others = call.side == 'L' ? n : m;
  switch (call.job) {
    case kGetrf:
    case kPotrf:
    case kPotri:
    case kTrtri:
    case kLauum:
      return holds(m, 0, 0);
    case kGetrs:
    case kGesv:
    case kPotrs:
    case kPosv:
      return holds(n, n, 0);
    case kMixedGesv:
    case kMixedPosv:
      return holds(n, n, 0) && call.X.ld >= n;
    case kGetri:
    case kGeqrf:
      return holds(m, 0, n);
    case kGelqf:
      return holds(m, 0, m);
    case kUnmqr:
      return k <= order && holds(order, m, others);
    case kUnmlq:
      return k <= order && holds(k, m, others);
    case kUngqr:
      return k <= n && n <= m && holds(m, 0, n);
    case kUnglq:
      return k <= m && m <= n && holds(m, 0, m);
    case kGels:
      return holds(m, std::max(m, n), 0) &&
             call.lwork - std::min(m, n) >= std::max(std::min(m, n), call.nrhs);
  }
  return false;
}

}  // namespace

Call read_call(const Routine& routine, char precision, Integers integers, const Arguments& arguments) {
  Call call{routine.job, precision, integers};
  bool is_square = true;
  for (std::size_t i = 0; i < routine.signature.size(); ++i) {
    void* const argument = arguments[i];
    // clang-format off
    switch (routine.signature[i]) {
      case 'm': call.m = integers.read(argument); is_square = false; break;
      case 'n': call.n = integers.read(argument); break;
      case 'k': call.k = integers.read(argument); break;
      case 'r': call.nrhs = integers.read(argument); break;
      case 'a': call.A.ld = integers.read(argument); break;
      case 'b': call.B.ld = integers.read(argument); break;
      case 'x': call.X.ld = integers.read(argument); break;
      case 'w': call.lwork = integers.read(argument); break;
      case 'u': call.uplo = capital(argument); break;
      case 't': call.trans = capital(argument); break;
      case 's': call.side = capital(argument); break;
      case 'd': call.diag = capital(argument); break;
      case 'A': call.A.data = argument; break;
      case 'B': call.B.data = argument; break;
      case 'X': call.X.data = argument; break;
      case 'T': call.tau = argument; break;
      case 'P': call.ipiv = argument; break;
      case 'j': call.iter = argument; break;
      case 'i': call.info = argument; break;
      default: break;
    }
    // clang-format on
  }
  if (is_square) call.m = call.n;
  return call;
}

bool is_valid(const Call& call) {
  return std::min({call.m, call.n, call.k, call.nrhs}) >= 0 &&
         std::min({call.A.ld, call.B.ld, call.X.ld, call.lwork}) >= 1 && has_valid_letters(call) &&
         has_valid_sizes(call);
}

Size size_of(const Call& call) {
  const auto m = static_cast<double>(call.m), n = static_cast<double>(call.n);
  const auto k = static_cast<double>(call.k), nrhs = static_cast<double>(call.nrhs);
  const double steps = std::min(m, n);
  const double with_solves = m * n * (steps + 3 * std::max(nrhs - 1, 0.0));
  switch (call.job) {
    case kGetrs:
    case kPotrs:
      return {n * n * nrhs, std::min(n, nrhs)};
    case kUnmqr:
    case kUnmlq:
    case kUngqr:
    case kUnglq:
      return {m * n * k, std::min(steps, k)};
    // Right-hand sides are refined a few at a time, and each group reads all of A.
    case kMixedGesv:
    case kMixedPosv:
      return {with_solves, n / std::max(nrhs / 16, 1.0)};
    default:
      return {with_solves, steps};
  }
}

}  // namespace gabbro::lapack
