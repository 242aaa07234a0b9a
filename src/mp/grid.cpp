// Making grids, and what one rank can say of a layout.

#include "mp/grid.hpp"

#include <array>
#include <format>
#include <string_view>

#include "core/cyclic.hpp"
#include "distributed/agreement.hpp"
#include "mp/nccl_communicator.hpp"

namespace gabbro::distributed {
namespace {

#ifdef GABBRO_HAVE_NCCL
constexpr bool kHasNccl = true;
#else
constexpr bool kHasNccl = false;
#endif

/// Runs a step that may fail on some ranks only.
void on_every_rank(MPI_Comm comm, const auto& step) {
  Agreement agreement;
  std::exception_ptr failure;
  try {
    step(agreement);
  } catch (...) {
    failure = std::current_exception();
  }
  agreement.reach(failure, [&](std::span<Index> values) { take_least_in(comm, values); });
}

/// Returns whether it is a GPU.
bool take_device(int& device, int rank_on_machine) {
  const char* const backend = gabbro_backend_name();
  if (backend == nullptr) throw Error(MAGMA_ERR_ILLEGAL_VALUE, gabbro_last_error());
  std::array<magma_device_t, 64> devices{};
  magma_int_t count = 0;
  magma_getdevices(devices.data(), std::ssize(devices), &count);
  if (device == GABBRO_MP_DEVICE_BY_RANK) device = rank_on_machine % static_cast<int>(count);
  if (device < 0 || device >= count)
    throw Error(-5, std::format("argument 5, device = {}, is not one of this rank's {}", device, count));
  magma_setdevice(device);
  return backend == std::string_view("cuda");
}

/// None if the arguments are no layout.
std::optional<Holding> holding_of(Index count, Index block, int place, int first, int owners) {
  if (count < 0 || count > kLargestDealtSize || block < 1 || std::min(place, first) < 0 ||
      std::max(place, first) >= owners)
    return std::nullopt;
  block = std::min(block, kLargestDealtSize);
  return Holding{CyclicLayout::of(block, owners), place, first * block};
}

}  // namespace

std::unique_ptr<gabbro_mp_grid> make_grid(MPI_Comm comm, Grid shape, bool allows_host) {
  const int rank_on_machine = SplitComm(comm).rank();
  auto grid = std::make_unique<gabbro_mp_grid>(shape);
  TransportChoice transport{};
  Index can_use_nccl = 0;
  on_every_rank(comm, [&](Agreement&) {
    transport = core().settings().transport;
    const bool on_gpu = take_device(grid->device, rank_on_machine);
    if (!on_gpu && !allows_host && core().settings().backend != BackendChoice::kHost)
      throw Error(MAGMA_ERR_NOT_SUPPORTED, "there is no GPU");
    can_use_nccl = kHasNccl && on_gpu && transport != TransportChoice::kMpi;
  });
  std::array<Index, 2> least{can_use_nccl, transport == TransportChoice::kNccl ? 0 : 1};
  take_least_in(comm, least);
  const bool may = least[0] == 1;
  const bool must = least[1] == 0;
  if (must && !may)
    throw Error(MAGMA_ERR_ILLEGAL_VALUE,
                "GABBRO_TRANSPORT is \"nccl\", which needs a build with NCCL and a GPU on every rank");

  on_every_rank(comm, [&](Agreement&) {
#ifdef GABBRO_HAVE_NCCL
    if (must || (may && shape.size() > 1 && gpus_are_distinct(comm)))
      grid->owned = make_nccl_communicator(comm, *grid);
#endif
    if (!grid->owned) grid->owned = std::make_unique<MpiCommunicator>(comm, *grid);
  });
  grid->communicator = grid->owned.get();
  return grid;
}

}  // namespace gabbro::distributed

using namespace gabbro;
using namespace gabbro::distributed;

int64_t gabbro_mp_grid_create(MPI_Comm comm, int rows, int cols, magma_order_t order, int device,
                              gabbro_mp_grid_t* grid) {
  try {
    if (grid != nullptr) *grid = nullptr;
    int started = 0;
    MPI_Initialized(&started);
    int ended = 0;
    MPI_Finalized(&ended);
    if (started == 0 || ended != 0)
      throw Error(MAGMA_ERR_NOT_INITIALIZED, "a grid must be made between MPI_Init and MPI_Finalize");
    if (comm == MPI_COMM_NULL) throw Error(-1, "argument 1, comm, is MPI_COMM_NULL");
    int joins_groups = 0;
    check_mpi(MPI_Comm_test_inter(comm, &joins_groups));
    if (joins_groups != 0) throw Error(-1, "argument 1, comm, is an intercommunicator");
    int rank = 0;
    int ranks = 0;
    check_mpi(MPI_Comm_rank(comm, &rank));
    check_mpi(MPI_Comm_size(comm, &ranks));
    on_every_rank(comm, [&](Agreement& agreement) {
      agreement.expect_same(2, rows);
      agreement.expect_same(4, order);
      if (rows < 1 || Index{rows} * cols != ranks) {
        throw Error(
            rows < 1 ? -2 : -3,
            std::format("a grid of {} x {} does not have the communicator's {} ranks", rows, cols, ranks));
      }
      if (order != MagmaRowMajor && order != MagmaColMajor)
        throw Error(-4, "argument 4, order, is not valid");
      if (grid == nullptr) throw Error(-6, "argument 6, grid, is NULL");
    });
    const bool by_rows = order == MagmaRowMajor;
    const Grid shape{rows,    cols,  by_rows ? rank / cols : rank % rows, by_rows ? rank % cols : rank / rows,
                     by_rows, device};
    *grid =
        make_grid(comm, shape, true).release();  // NOLINT(clang-analyzer-core.NullDereference): refused above
    return 0;
  } catch (...) {
    return core().report_exception(__func__);
  }
}

void gabbro_mp_grid_destroy(gabbro_mp_grid_t grid) { delete grid; }

gabbro_mp_grid_info_t gabbro_mp_grid_info(gabbro_mp_grid_t grid) {
  if (grid == nullptr) return {};
  return {grid->rows,       grid->cols,         grid->row,
          grid->col,        grid->device,       grid->communicator->transport(),
          grid->sent_bytes, grid->sent_messages};
}

int64_t gabbro_mp_local_size(int64_t size, int64_t block, int place, int first, int count) {
  const std::optional<Holding> held = holding_of(size, block, place, first, count);
  return held ? held->below(size) : -1;
}

int64_t gabbro_mp_global_index(int64_t local, int64_t block, int place, int first, int count) {
  const std::optional<Holding> held = holding_of(local, block, place, first, count);
  return held ? (*held)[local] : -1;
}
