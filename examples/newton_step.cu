/// One Newton step of implicit Euler in each cell of a grid, for species that compete at a rate that differs
/// from cell to cell: y' = rate * y * (1 - C y). A fused kernel builds and solves each system in shared
/// memory. It is timed against building them in global memory and calling cuBLAS.

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <gabbro/device/solvers.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

using namespace gabbro::device;

constexpr int kSpecies = 16;
constexpr int kCells = 200000;
constexpr double kTimeStep = 0.1;

struct Cells {
  /// kSpecies x kSpecies, by columns.
  const double* competition;
  const double* rates;
  /// kSpecies for each cell.
  const double* amounts;
};

/// Row i of the Jacobian and of the right-hand side, for the first guess that nothing changes.
template <class Jacobian, class Side>
__host__ __device__ void build_row(const Cells& cells, Offset cell, int i, Jacobian J, Side f) {
  const double* const y = cells.amounts + cell * kSpecies;
  const double speed = kTimeStep * cells.rates[cell];
  const double own = y[i];
  double growth = 1;
  for (int j = 0; j < kSpecies; ++j) {
    const double competition = cells.competition[i + j * kSpecies];
    growth -= competition * y[j];
    J(i, j) = speed * own * competition;
  }
  J(i, i) += 1 - speed * growth;
  f(i, 0) = speed * own * growth;
}

using NewtonPlan = Plan<double, kSpecies>;

__global__ void __launch_bounds__(NewtonPlan::kThreads) fused_step(Cells cells, double* changes, int* info) {
  const NewtonPlan::Team team;
  const Offset cell = NewtonPlan::index();
  if (cell >= kCells) return;
  auto& system = NewtonPlan::system();

  for (int i = team.rank(); i < kSpecies; i += team.size()) build_row(cells, cell, i, system.A(), system.B());
  const int zero_pivot = gesv(team, system.A(), system.pivots, system.B());
  copy(team, system.B(), column(changes + cell * kSpecies, kSpecies));
  if (team.rank() == 0) info[cell] = zero_pivot;
}

__global__ void build_in_global_memory(Cells cells, double* const* jacobians, double* const* sides) {
  const Offset thread = Offset{blockIdx.x} * blockDim.x + threadIdx.x;
  const Offset cell = thread / kSpecies;
  if (cell >= kCells) return;
  build_row(cells, cell, static_cast<int>(thread % kSpecies),
            column_major(jacobians[cell], kSpecies, kSpecies), column(sides[cell], kSpecies));
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}
void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

/// Device memory that lasts until the program ends.
template <class T>
T* allocate(std::size_t count) {
  T* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  return data;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* const data = allocate<T>(values.size());
  check(cudaMemcpy(static_cast<void*>(data), static_cast<const void*>(values.data()),
                   values.size() * sizeof(T), cudaMemcpyDefault));
  return data;
}

template <class T>
std::vector<T> download(const T* data, std::size_t count) {
  std::vector<T> values(count);
  check(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDefault));
  return values;
}

double** pointers_to_cells(double* data, Offset stride) {
  std::vector<double*> pointers(kCells);
  for (Offset cell = 0; cell < kCells; ++cell) pointers[cell] = data + cell * stride;
  return upload(pointers);
}

template <class Work>
float median_milliseconds(Work work) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> times(21);
  for (float& time : times) {
    check(cudaEventRecord(start));
    work();
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&time, start, stop));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/// Whether every cell's change solves its system, as the CPU builds it, to a backward error of 1e-14.
bool solves_every_cell(const Cells& on_host, const double* device_changes, const int* device_info) {
  const std::vector<double> changes = download(device_changes, std::size_t{kCells} * kSpecies);
  const std::vector<int> info = download(device_info, kCells);
  NewtonPlan::System system{};
  for (Offset cell = 0; cell < kCells; ++cell) {
    for (int i = 0; i < kSpecies; ++i) {
      build_row(on_host, cell, i, system.A(), system.B());
      double residual = system.B()(i, 0);
      double scale = 0;
      for (int j = 0; j < kSpecies; ++j) {
        residual -= system.A()(i, j) * changes[cell * kSpecies + j];
        scale += std::abs(system.A()(i, j));
      }
      const double* const change = &changes[cell * kSpecies];
      scale *= std::abs(*std::max_element(change, change + kSpecies,
                                          [](double a, double b) { return std::abs(a) < std::abs(b); }));
      if (info[cell] != 0 || !(std::abs(residual) <= 1e-14 * scale)) return false;
    }
  }
  return true;
}

bool compare() {
  std::mt19937 random(1);
  const auto uniform = [&](std::size_t count, double low, double high) {
    std::vector<double> values(count);
    std::generate(values.begin(), values.end(),
                  [&] { return std::uniform_real_distribution(low, high)(random); });
    return values;
  };
  const std::vector<double> competition = uniform(kSpecies * kSpecies, 0, 1);
  const std::vector<double> rates = uniform(kCells, 1, 100);
  const std::vector<double> amounts = uniform(std::size_t{kCells} * kSpecies, 0, 1);
  const Cells on_host{competition.data(), rates.data(), amounts.data()};
  const Cells cells{upload(competition), upload(rates), upload(amounts)};

  auto* const changes = allocate<double>(amounts.size());
  auto* const info = allocate<int>(kCells);
  const float fused = median_milliseconds([&] {
    fused_step<<<NewtonPlan::blocks(kCells), NewtonPlan::kThreads, NewtonPlan::kSharedBytes>>>(cells, changes,
                                                                                               info);
  });
  const bool fused_is_right = solves_every_cell(on_host, changes, info);

  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  double** const jacobians =
      pointers_to_cells(allocate<double>(amounts.size() * kSpecies), kSpecies * kSpecies);
  double** const sides = pointers_to_cells(changes, kSpecies);
  auto* const pivots = allocate<int>(amounts.size());
  const float separate = median_milliseconds([&] {
    constexpr int kThreads = 256;
    int bad_argument = 0;
    build_in_global_memory<<<(kCells * kSpecies + kThreads - 1) / kThreads, kThreads>>>(cells, jacobians,
                                                                                        sides);
    check(cublasDgetrfBatched(handle, kSpecies, jacobians, kSpecies, pivots, info, kCells));
    check(cublasDgetrsBatched(handle, CUBLAS_OP_N, kSpecies, 1, jacobians, kSpecies, pivots, sides, kSpecies,
                              &bad_argument, kCells));
  });
  const bool separate_is_right = solves_every_cell(on_host, changes, info);
  check(cublasDestroy(handle));

  std::printf("%d cells of %d species\n", kCells, kSpecies);
  std::printf("fused kernel      %7.3f ms  %s\n", fused, fused_is_right ? "right" : "WRONG");
  std::printf("build and cuBLAS  %7.3f ms  %s\n", separate, separate_is_right ? "right" : "WRONG");
  std::printf("speed-up          %7.2f\n", separate / fused);
  return fused_is_right && separate_is_right;
}

}  // namespace

int main() {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::fputs("newton_step: this example needs a GPU\n", stderr);
    return 2;
  }
  try {
    return compare() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "newton_step: %s\n", error.what());
    return 1;
  }
}
