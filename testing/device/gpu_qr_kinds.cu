#include <cuComplex.h>

#include "testing/device/launch.cuh"
#include "testing/device/qr_cases.hpp"

namespace gabbro::testing::in_kernel {
namespace {

using namespace device;

/// The block's last team does the work, on a copy in shared memory.
template <class T, class Team, int Most, class Rows, class Cols>
__global__ void qr_kernel(QrCase call) {
  __shared__ T copied[Most * Most];
  const Team team;
  if ((Team::index() + 1) * team.size() < Block::size()) return;
  const auto A = view_of<T, int, int>(call.a);
  call.a.data = copied;
  call.a.ld = Most;
  copy(team, A, view_of<T, int, int>(call.a));
  run_qr_case<T, Rows, Cols>(team, call);
  copy(team, view_of<T, int, int>(call.a), A);
}

template <class T, class Team, int Threads, int Most, class Rows, class Cols>
QrKind kind(const char* name, const char* precision) {
  return {name, Threads, Most, Most, false, precision, [](char /*precision*/, const QrCase& call) {
            qr_kernel<T, Team, Most, Rows, Cols><<<1, 64>>>(call);
            finish();
          }};
}

}  // namespace

/// The batched routines are tested with teams in step and teams of warps that hold their matrices.
std::vector<QrKind> gpu_qr_kinds() {
  return {kind<cuDoubleComplex, Lanes<8>, 8, 19, int, int>("8 lanes, any size", "z"),
          kind<float, Warps<2>, 64, 40, int, int>("2 warps, any size", "s"),
          kind<cuFloatComplex, Warp, 32, 12, AtMost<12>, AtMost<12>>("warp, bounded", "c"),
          kind<double, Block, 64, 70, AtMost<70>, int>("block, in strips", "d")};
}

}  // namespace gabbro::testing::in_kernel
