#include "runtime/cuda_backend.hpp"

#include <algorithm>
#include <vector>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "runtime/cuda_queue.hpp"

namespace gabbro {
namespace {

cudaEvent_t cuda_event(EventHandle event) { return static_cast<cudaEvent_t>(event); }

thread_local int chosen_device = 0;

class CudaBackend final : public Backend {
 public:
  CudaBackend() {
    for (int device = 0; device < std::max(gpu_count(), MagmaMaxGPUs); ++device) {
      default_queues_.push_back(std::make_unique<CudaQueue>(device, cudaStreamLegacy, nullptr, nullptr));
    }
  }

  [[nodiscard]] BackendKind kind() const override { return BackendKind::kCuda; }
  [[nodiscard]] int device_count() const override {
    return static_cast<int>(settings().devices.value_or(gpu_count()));
  }

  /// The caller may have changed the GPU through CUDA.
  [[nodiscard]] int current_device() const override {
    int gpu = 0;
    if (gpu_count() > 1) check(cudaGetDevice(&gpu));
    return gpu_of(chosen_device) == gpu ? chosen_device : gpu;
  }

  void set_device(int device) override {
    check(cudaSetDevice(gpu_of(device)));
    chosen_device = device;
  }

  [[nodiscard]] DeviceInfo device_info(int device) const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, gpu_of(device)));
    return {properties.name, 100 * properties.major + 10 * properties.minor, properties.multiProcessorCount,
            properties.totalGlobalMem};
  }

  [[nodiscard]] MemoryInfo memory_info() const override {
    MemoryInfo info;
    check(cudaMemGetInfo(&info.free_bytes, &info.total_bytes));
    info.free_bytes /= static_cast<std::size_t>(ceil_div(device_count(), gpu_count()));
    return info;
  }

  void connect_to(int peer) override {
    const int gpu = gpu_of(current_device());
    int possible = 0;
    if (gpu_of(peer) != gpu) check(cudaDeviceCanAccessPeer(&possible, gpu, gpu_of(peer)));
    // It fails if the two are connected already, or if either has too many peers.
    if (possible != 0) succeeded(cudaDeviceEnablePeerAccess(gpu_of(peer), 0));
  }

  void* allocate(Memory memory, std::size_t bytes) override {
    bytes = std::max<std::size_t>(bytes, 1);
    void* block = nullptr;
    const bool on_device = memory == Memory::kDevice;
    const cudaError_t status =
        on_device ? cudaMalloc(&block, bytes) : cudaHostAlloc(&block, bytes, cudaHostAllocPortable);
    if (!succeeded(status)) {
      throw Error(on_device ? MAGMA_ERR_DEVICE_ALLOC : MAGMA_ERR_HOST_ALLOC,
                  "cannot allocate " + std::to_string(bytes) + " bytes: " + cudaGetErrorString(status));
    }
    return block;
  }

  bool release(Memory memory, void* block) noexcept override {
    if (block == nullptr) return true;
    const cudaError_t status = memory == Memory::kDevice ? cudaFree(block) : cudaFreeHost(block);
    return succeeded(status) || status == cudaErrorCudartUnloading;
  }

  [[nodiscard]] std::optional<Memory> memory_at(const void* pointer) const override {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, pointer));
    if (attributes.type == cudaMemoryTypeUnregistered) return std::nullopt;
    return attributes.type == cudaMemoryTypeDevice ? Memory::kDevice : Memory::kPinned;
  }

  std::unique_ptr<Queue> create_queue(QueueRole role) override {
    return std::make_unique<CudaQueue>(current_device(), role);
  }

  Queue& default_queue() override { return *default_queues_.at(static_cast<std::size_t>(current_device())); }

  EventHandle create_event(Timing timing) override {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event,
                                   timing == Timing::kTimed ? cudaEventDefault : cudaEventDisableTiming));
    return event;
  }

  void destroy_event(EventHandle event) noexcept override { succeeded(cudaEventDestroy(cuda_event(event))); }
  void sync_event(EventHandle event) override { check(cudaEventSynchronize(cuda_event(event))); }

  double seconds_between(EventHandle earlier, EventHandle later) override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, cuda_event(earlier), cuda_event(later)));
    return milliseconds * 1e-3;
  }

 private:
  std::vector<std::unique_ptr<CudaQueue>> default_queues_;
};

}  // namespace

bool gpu_is_present() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (succeeded(status)) return count > 0;
  int driver_version = 0;
  succeeded(cudaDriverGetVersion(&driver_version));
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary || driver_version == 0) return false;
  throw Error(MAGMA_ERR_UNKNOWN, std::string("the GPU cannot be used: ") + cudaGetErrorString(status) +
                                     " (GABBRO_BACKEND=host runs without it)");
}

std::unique_ptr<Backend> make_cuda_backend() { return std::make_unique<CudaBackend>(); }

}  // namespace gabbro
