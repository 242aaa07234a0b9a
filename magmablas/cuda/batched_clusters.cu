// A few large members take the kernels for one matrix, with a cluster each. Its blocks take the tickets in
// turn, and in rising order.

#include "magmablas/cuda/batched_members.cuh"
#include "magmablas/cuda/cluster_mailbox.cuh"
#include "magmablas/cuda/tile_dataflow.cuh"
#include "magmablas/cuda/vector_strip.cuh"

namespace gabbro::cuda {
namespace {

template <class T>
__device__ Strided<T> as_strided(const device::Matrix<T>& A) {
  return {A.data, A.row_stride, A.col_stride, A.rows, A.cols, A.is_conjugated};
}

/// The slots follow a kernel's other shared memory.
template <class Shared>
__device__ ClusterMailbox open_mailbox_after(int slots) {
  return open_cluster_mailbox(reinterpret_cast<ClusterSlot*>(&shared_memory<Shared>() + 1), slots);
}

template <class T>
__global__ void __launch_bounds__(tile_dataflow::kThreads)
    cluster_cholesky_kernel(const __grid_constant__ BatchedFactor<T> factor, int blocks, int tile_rows) {
  using namespace tile_dataflow;
  const int member = block_index() / blocks;
  const int rank = block_index() % blocks;
  const auto A = transposed_if(factor.upper, member_of(factor.A, member));
  if (rank == 0 && thread_index() == 0) factor.info[member] = 0;
  auto* const low_word = reinterpret_cast<int*>(factor.info + member);
  const TileProblem<T, ClusterMailbox> problem{{as_strided(conjugated(A)).read_only(), as_strided(A), false},
                                               Job::kFactor,
                                               {0, low_word},
                                               open_mailbox_after<TileShared<T>>(tile_rows)};
#pragma unroll 1
  for (int ticket = rank; ticket < tile_rows * (tile_rows + 1) / 2; ticket += blocks)
    work_on_tile<kIsDouble<T>>(problem, ticket);
  sync_cluster();
}

/// The row that the swaps bring to this one. The block's threads must all call it.
__device__ int row_before_swaps(const magma_int_t* pivots, int count, int row) {
  int* const staged = &shared_memory<int>();
  for (int k = thread_index(); k < count; k += device::Block::size())
    staged[k] = static_cast<int>(pivots[k]) - 1;
  __syncthreads();
  // Swaps only reach down, so those after the row's own leave it alone.
#pragma unroll 8
  for (int k = row < count ? row : -1; k >= 0; --k) row = device::after_swap(row, k, staged[k]);
  return row;
}

/// A cluster for each column of each member, with at least a thread for each row.
template <class T>
__global__ void __launch_bounds__(vector_strip::kThreads)
    solve_kernel(const __grid_constant__ BatchedSolve<T> solve, int blocks, int columns, int slots) {
  using namespace vector_strip;
  const int member = block_index() / blocks / columns;
  const int col = block_index() / blocks % columns;
  const int rank = block_index() % blocks;
  const auto A = member_of(solve.A, member);
  const auto x = sides_of(solve, member).block(0, col, A.rows, 1);

  const int row = thread_index() * blocks + rank;
  const int source = solve.pivots.exist() ? row_before_swaps(solve.pivots[member], A.rows, row) : row;
  T entry{};
  if (row < A.rows)
    entry = starting_value(solve, x(solve.swaps == RowSwaps::kFirst ? source : row, 0), row, col);
  ClusterMailbox mailbox = open_mailbox_after<VectorShared<T>>(slots);
  if (row < A.rows) x(row, 0) = entry;

#pragma unroll 1
  for (int turn = 0; turn < 2; ++turn, ++mailbox.epoch) {
    const TrianglePass pass = turn == 0 ? solve.lower : solve.upper;
    if (!pass.exists) continue;
    LowerSystem<T> system{as_strided(seen_in(pass, A)), as_strided(transposed(x)), pass.unit_diagonal};
    if (turn == 1) system.reverse();
#pragma unroll 1
    for (int strip = rank; strip * kStrip < A.rows; strip += blocks) {
      strip == rank ? sync_cluster() : __syncthreads();
      Strip<T, ClusterMailbox>(system, mailbox, strip).solve();
    }
  }
  sync_cluster();

  if (solve.swaps != RowSwaps::kUndoneLast) return;
  if (row < A.rows) entry = x(row, 0);
  sync_cluster();
  if (row < A.rows) x(source, 0) = entry;
}

/// Launches a cluster of up to `wanted` blocks for each task, if that leaves the GPU half empty. The kernel's
/// second argument is the size of a cluster, which is at least `least`.
template <auto Kernel, class Task, class... Sizes>
bool launch_clusters(CudaQueue& queue, Index tasks, Grid cluster, Index least, const Task& task,
                     Sizes... sizes) {
  if (static_cast<Index>(cluster.shared_bytes) > shared_bytes_per_block(queue)) return false;
  const Index blocks = std::min<Index>(cluster.blocks, largest_cluster<Kernel>(queue, cluster.threads));
  if (blocks < least || 2 * tasks * blocks > multiprocessors(queue)) return false;
  launch<Kernel>(queue, {tasks * blocks, cluster.threads, cluster.shared_bytes, Residency::kCluster, tasks},
                 task, narrow(blocks), narrow(sizes)...);
  return true;
}

}  // namespace

template <Scalar T>
bool factor_cholesky_in_clusters(CudaQueue& queue, const BatchedFactor<T>& factor) {
  // The real precisions gain nothing over the launch for each panel.
  if constexpr (ComplexScalar<T>) {
    using namespace tile_dataflow;
    using D = DeviceScalar<T>;
    const Index order = factor.A.rows.largest;
    if (!factor.A.is_uniform() || order > tuning<T>().batch.cluster_cholesky_order ||
        !can_use_fp64_tensor_cores<cluster_cholesky_kernel<D>>(queue))
      return false;
    const Index rows = ceil_div(order, kTile<D>);
    const Grid cluster{rows * (rows + 1) / 2, kThreads, sizeof(TileShared<D>) + rows * sizeof(Slot)};
    return launch_clusters<cluster_cholesky_kernel<D>>(queue, factor.A.count, cluster, 2, for_kernel(factor),
                                                       rows);
  } else {
    return false;
  }
}

template <Scalar T>
bool solve_in_clusters(CudaQueue& queue, const BatchedSolve<T>& solve) {
  using namespace vector_strip;
  using D = DeviceScalar<T>;
  const Index order = solve.A.rows.largest;
  if (!solve.A.is_uniform() || !solve.B.is_uniform() || solve.start == Start::kIdentity ||
      order <= tuning<T>().batch.cluster_solve_above)
    return false;
  const Index slots = slots_for<D>(order);
  const Grid cluster{ceil_div(order, kStrip), kThreads, sizeof(VectorShared<D>) + slots * sizeof(Slot)};
  return launch_clusters<solve_kernel<D>>(queue, Index{solve.A.count} * solve.columns(), cluster,
                                          ceil_div(order, kThreads), for_kernel(solve), solve.columns(),
                                          slots);
}

#define GABBRO_INSTANTIATE(T)                                                     \
  template bool factor_cholesky_in_clusters(CudaQueue&, const BatchedFactor<T>&); \
  template bool solve_in_clusters(CudaQueue&, const BatchedSolve<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
