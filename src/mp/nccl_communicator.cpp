#include "mp/nccl_communicator.hpp"

#include <cuda_runtime_api.h>
#include <nccl.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace gabbro::distributed {
namespace {

void check(ncclResult_t status) {
  if (status != ncclSuccess)
    throw Error(MAGMA_ERR_UNKNOWN,
                std::string("NCCL: ") + ncclGetErrorString(status) + ": " + ncclGetLastError(nullptr));
}

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw Error(MAGMA_ERR_UNKNOWN, std::string("CUDA: ") + cudaGetErrorString(status));
}

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};
using Comm = std::unique_ptr<ncclComm, Destroyer<ncclCommDestroy>>;

class NcclCommunicator final : public MpiCommunicator {
 public:
  NcclCommunicator(MPI_Comm comm, const Grid& grid) : MpiCommunicator(comm, grid) {
    ncclUniqueId id{};
    const ncclResult_t drawn = grid.rank() == 0 ? ncclGetUniqueId(&id) : ncclSuccess;
    Index least = -Index{drawn};
    take_least({&least, 1});
    check(static_cast<ncclResult_t>(-least));
    broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);

    ncclComm_t made = nullptr;
    check(ncclCommInitRank(&made, grid.size(), id, grid.rank()));
    all_.reset(made);
    check(ncclCommSplit(all_.get(), grid.col, grid.row, &made, nullptr));
    over_rows_.reset(made);
    check(ncclCommSplit(all_.get(), grid.row, grid.col, &made, nullptr));
    over_columns_.reset(made);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    latest_.reset(event);
    connect(grid);
  }

  [[nodiscard]] bool uses_streams() const override { return true; }

  void exchange(std::span<const Message> sends, std::span<const Message> receives, void* stream) override {
    in_turn(stream, [&](cudaStream_t on) {
      check(ncclGroupStart());
      // The end of the group reports any failure within it.
      for (const auto& [peer, data, bytes] : sends) ncclSend(data, bytes, ncclChar, peer, all_.get(), on);
      for (const auto& [peer, data, bytes] : receives) ncclRecv(data, bytes, ncclChar, peer, all_.get(), on);
      return ncclGroupEnd();
    });
  }

  void add_up(Over ranks, void* numbers, std::size_t count, bool single, void* stream) override {
    const Comm& among = ranks == Over::kRows ? over_rows_ : ranks == Over::kColumns ? over_columns_ : all_;
    in_turn(stream, [&](cudaStream_t on) {
      return ncclAllReduce(numbers, numbers, count, single ? ncclFloat : ncclDouble, ncclSum, among.get(),
                           on);
    });
  }

 private:
  /// NCCL takes the memory for a link at its first use. Within a call, a rank would fail at that alone.
  void connect(const Grid& grid) {
    constexpr std::size_t kBytes = 16;
    void* block = nullptr;
    check(cudaMalloc(&block, kBytes * grid.size()));
    const std::unique_ptr<void, Destroyer<cudaFree>> owned(block);
    const auto slot = [&](int rank) { return static_cast<std::byte*>(block) + kBytes * rank; };
    std::vector<Message> sends;
    std::vector<Message> receives;
    for (int peer = 0; peer < grid.size(); ++peer) {
      if (peer == grid.rank()) continue;
      sends.push_back({peer, slot(grid.rank()), kBytes});
      receives.push_back({peer, slot(peer), kBytes});
    }
    NcclCommunicator::exchange(sends, receives, nullptr);
    for (const Over ranks : {Over::kRows, Over::kColumns, Over::kBoth})
      NcclCommunicator::add_up(ranks, block, 1, true, nullptr);
    check(cudaEventSynchronize(latest_.get()));
  }

  /// Operations that overtook each other on two streams could each hold a GPU that the other waits for.
  void in_turn(void* stream, const auto& operation) {
    auto* const on = static_cast<cudaStream_t>(stream);
    check(cudaStreamWaitEvent(on, latest_.get()));
    check(operation(on));
    check(cudaEventRecord(latest_.get(), on));
  }

  Comm all_;
  Comm over_rows_;
  Comm over_columns_;
  std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>> latest_;
};

}  // namespace

bool gpus_are_distinct(MPI_Comm comm) {
  using Uuid = std::array<char, sizeof(cudaUUID_t)>;
  int gpu = 0;
  cudaDeviceProp properties{};
  // A rank that fails here must still take part; the next use of its GPU reports the cause.
  if (cudaGetDevice(&gpu) == cudaSuccess) cudaGetDeviceProperties(&properties, gpu);
  int ranks = 0;
  check_mpi(MPI_Comm_size(comm, &ranks));
  std::vector<Uuid> all(static_cast<std::size_t>(ranks));
  check_mpi(
      MPI_Allgather(&properties.uuid, sizeof(Uuid), MPI_BYTE, all.data(), sizeof(Uuid), MPI_BYTE, comm));
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) == all.end();
}

std::unique_ptr<Communicator> make_nccl_communicator(MPI_Comm comm, const Grid& grid) {
  return std::make_unique<NcclCommunicator>(comm, grid);
}

}  // namespace gabbro::distributed
