#include <cuComplex.h>

#include <type_traits>

#include "testing/device/cases.hpp"
#include "testing/device/launch.cuh"

namespace gabbro::testing::in_kernel {
namespace {

using namespace device;

/// Runs a case on a copy of its matrix, or of the triangle that it uses.
template <class T, bool RunsLu, class Team, class View>
__device__ void run_on_copy(Team team, const Case& call, View staged) {
  const auto A = view_of<T, typename View::RowCount, typename View::ColCount>(call.a);
  const auto move = [&](auto from, auto to) {
    if (call.routine <= Routine::kGesv) return copy(team, from, to);
    if (call.routine != Routine::kGtsv)
      copy(team, Triangular<decltype(from)>{from, call.lower, call.unit_diagonal}, to);
  };
  move(A, staged);
  run_case<T, RunsLu>(team, call, staged);
  move(staged, A);
}

/// Block teams have a block each; the others share one.
template <class T, class Team, class Rows, class Cols, int Most>
__global__ void team_kernel(const Case* cases) {
  __shared__ T matrices[kCasesAtOnce][Most * Most];
  const int index = static_cast<int>(blockIdx.x) + Team::index();
  const Case call = cases[index];
  run_on_copy<T, true>(
      Team{}, call,
      view_of<T, Rows, Cols>({matrices[index], call.a.rows, call.a.cols, Most, call.a.row_major}));
}

template <class T, class Size>
__global__ void thread_kernel(const Case* cases) {
  const Case call = cases[threadIdx.x];
  run_case<T>(Thread{}, call, view_of<T, Size, Size>(call.a));
}

constexpr int kClusterBlocks = 4;
constexpr int kClusterOrder = 21;
template <class T>
using TestedCluster = ClusterPlan<T, kClusterOrder, kClusterBlocks>;

template <class T>
__global__ void cluster_kernel([[maybe_unused]] const Case* cases) {
#if __CUDA_ARCH__ >= 900
  const Case call = cases[TestedCluster<T>::index()];
  run_on_copy<T, false>(typename TestedCluster<T>::Team{}, call, TestedCluster<T>::A(call.a.rows));
#endif
}

template <class Launch>
void in_precision(char precision, Launch launch) {
  if (precision == 's') launch(float{});
  if (precision == 'd') launch(double{});
  if (precision == 'c') launch(cuFloatComplex{});
  if (precision == 'z') launch(cuDoubleComplex{});
  finish();
}

template <class Team, int Threads, int Most, class Rows, class Cols = Rows>
Kind team_kind(const char* name) {
  return {name, Threads, kIsFixed<Rows> ? Most : 0, Most, true, [](char precision, const Case* cases) {
            constexpr int kBlocks = std::is_same_v<Team, Block> ? kCasesAtOnce : 1;
            in_precision(precision, [&](auto scalar) {
              team_kernel<decltype(scalar), Team, Rows, Cols, Most>
                  <<<kBlocks, Threads * kCasesAtOnce / kBlocks>>>(cases);
            });
          }};
}

void run_threads(char precision, const Case* cases) {
  in_precision(precision,
               [&](auto scalar) { thread_kernel<decltype(scalar), Fixed<3>><<<1, kCasesAtOnce>>>(cases); });
}

void run_clusters(char precision, const Case* cases) {
  in_precision(precision, [&](auto scalar) {
    using Planned = TestedCluster<decltype(scalar)>;
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {kClusterBlocks, 1, 1};
    const cudaLaunchConfig_t config{
        kCasesAtOnce * kClusterBlocks, Planned::kThreads, Planned::kSharedBytes, nullptr, &cluster, 1};
    require_cuda(cudaLaunchKernelEx(&config, cluster_kernel<decltype(scalar)>, cases));
  });
}

template <class Planned>
__global__ void planned_kernel(int n, int count, const double* matrices, double* sides, int* info) {
  const typename Planned::Team team;
  const Offset index = Planned::index();
  if (index >= count) return;
  auto& system = Planned::system();
  copy(team, column_major(matrices + index * n * n, n, n), system.A(n));
  copy(team, column(sides + index * n, n), system.B(n));
  const int zero = gesv(team, system.A(n), system.pivots, system.B(n));
  copy(team, system.B(n), column(sides + index * n, n));
  if (team.rank() == 0) info[index] = zero;
}

}  // namespace

std::vector<Kind> gpu_kinds() {
  std::vector<Kind> kinds{{"thread, fixed", 1, 3, 3, true, run_threads},
                          team_kind<Lanes<4>, 4, 7, AtMost<7>>("4 lanes, two rows each"),
                          team_kind<Lanes<8, true>, 8, 6, AtMost<6>>("8 lanes in step"),
                          team_kind<Lanes<8>, 8, 19, int>("8 lanes, any size"),
                          team_kind<Warp, 32, 5, Fixed<5>>("warp, fixed"),
                          team_kind<Warps<2>, 64, 19, int>("2 warps, any size"),
                          team_kind<Block, 64, 6, int, AtMost<6>>("block, bounded width")};
  cudaFuncAttributes compiled{};
  require_cuda(cudaFuncGetAttributes(&compiled, cluster_kernel<float>));
  if (compiled.ptxVersion >= 90)
    kinds.push_back(
        {"cluster", kClusterBlocks * TestedCluster<float>::kThreads, 0, kClusterOrder, false, run_clusters});
  return kinds;
}

void solve_by_plan(int planned_order, int order, int count, const double* matrices, double* sides,
                   int* info) {
  const auto launch = [&](auto plan) {
    using Planned = decltype(plan);
    planned_kernel<Planned><<<Planned::blocks(count), Planned::kThreads, Planned::kSharedBytes>>>(
        order, count, matrices, sides, info);
  };
  if (planned_order == 2) launch(Plan<double, 2>{});
  if (planned_order == 12) launch(Plan<double, 12>{});
  if (planned_order == 40) launch(Plan<double, 40>{});
  if (planned_order == 60) launch(Plan<double, 60>{});
  finish();
}

}  // namespace gabbro::testing::in_kernel
