#include "testing/harness/peer.hpp"

#include <array>
#include <limits>
#include <stdexcept>
#include <vector>

#include "testing/harness/cuda/cusolver.hpp"

namespace gabbro::testing {
namespace {

#define GABBRO_PEER_ORTHOGONAL(name) \
  cusolverDnSor##name, cusolverDnDor##name, cusolverDnCun##name, cusolverDnZun##name

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  const cudaError_t status = cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

cublasFillMode_t triangle(const Problem& problem) {
  return problem.uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

cublasOperation_t operation(const Problem& problem) {
  if (problem.trans == 'N') return CUBLAS_OP_N;
  return problem.trans == 'C' && is_complex(problem.a.precision) ? CUBLAS_OP_C : CUBLAS_OP_T;
}

class Cusolver final : public Peer {
 public:
  Cusolver() {
    require(cusolverDnCreate(&handle_));
    require(cusolverDnCreateParams(&params_));
    if (cublasCreate(&blas_) != CUBLAS_STATUS_SUCCESS) throw std::runtime_error("cuBLAS cannot start");
  }
  Cusolver(const Cusolver&) = delete;
  Cusolver& operator=(const Cusolver&) = delete;
  ~Cusolver() override {
    cublasDestroy(blas_);
    cusolverDnDestroyParams(params_);
    cusolverDnDestroy(handle_);
  }

  Result measure(Stopwatch& stopwatch, const Trial& trial) override {
    const Problem& problem = trial.problem;
    if (problem.is_orthogonal()) return stopwatch.measure(trial, qr_runner(problem));
    std::optional<Result> legacy;
    if (problem.a.ld * std::max(problem.a.cols, problem.b.cols) <= std::numeric_limits<int>::max()) {
      try {
        legacy = stopwatch.measure(trial, legacy_runner(problem));
      } catch (const std::runtime_error&) {
        legacy.reset();  // Its 32-bit workspace size can overflow; the 64-bit routine reports any real fault.
      }
    }
    const Result wide = stopwatch.measure(trial, wide_runner(problem));
    return legacy && legacy->seconds < wide.seconds ? *legacy : wide;
  }

  std::optional<Result> measure_refinement(Stopwatch& stopwatch, const Trial& trial,
                                           bool from_half) override {
    const View& a = trial.problem.a;
    if (is_single(a.precision) || a.ld * a.cols > std::numeric_limits<int>::max()) return std::nullopt;
    try {
      return stopwatch.measure(trial, refining_runner(trial.problem, from_half));
    } catch (const std::runtime_error&) {
      return std::nullopt;
    }
  }

 private:
  using Step = std::function<cusolverStatus_t()>;

  struct Refinement {
    Refinement() {
      require(cusolverDnIRSParamsCreate(&params));
      require(cusolverDnIRSInfosCreate(&infos));
    }
    Refinement(const Refinement&) = delete;
    Refinement& operator=(const Refinement&) = delete;
    ~Refinement() {
      cusolverDnIRSInfosDestroy(infos);
      cusolverDnIRSParamsDestroy(params);
    }

    cusolverDnIRSParams_t params = nullptr;
    cusolverDnIRSInfos_t infos = nullptr;
    int steps = 0;
    Buffer work{Memory::device};
    Buffer solution{Memory::device};
  };

  /// B must have no padding.
  Runner refining_runner(const Problem& problem, bool from_half) {
    const View a = problem.a;
    const View b = problem.b;
    const auto n = static_cast<int>(a.rows);
    const auto nrhs = static_cast<int>(b.cols);
    const auto state = std::make_shared<Refinement>();
    const bool real = !is_complex(a.precision);
    const cusolverPrecType_t half = real ? CUSOLVER_R_16F : CUSOLVER_C_16F;
    const cusolverPrecType_t single = real ? CUSOLVER_R_32F : CUSOLVER_C_32F;
    require(cusolverDnIRSParamsSetSolverPrecisions(state->params, real ? CUSOLVER_R_64F : CUSOLVER_C_64F,
                                                   from_half ? half : single));
    require(cusolverDnIRSParamsSetRefinementSolver(
        state->params, from_half && nrhs == 1 ? CUSOLVER_IRS_REFINE_GMRES : CUSOLVER_IRS_REFINE_CLASSICAL));
    std::size_t bytes = 0;
    require(cusolverDnIRSXgesv_bufferSize(handle_, state->params, n, nrhs, &bytes));
    void* const work = state->work.reserve(bytes);
    const std::size_t solution_bytes = b.rows * b.cols * element_size(b.precision);
    void* const x = state->solution.reserve(solution_bytes);
    int* const info = cleared_infos();
    const auto run = [=, this] {
      require(cusolverDnIRSXgesv(handle_, state->params, state->infos, n, nrhs, a.data.address,
                                 static_cast<int>(a.ld), b.data.address, n, x, n, work, bytes, &state->steps,
                                 info));
    };
    const auto finish = [=]() -> Index {
      copy_bytes(b.data.address, x, solution_bytes);
      int status = 0;
      copy_bytes(&status, info, sizeof status);
      return status;
    };
    return {from_half ? "cuSOLVER from FP16" : "cuSOLVER from FP32", run, finish,
            [state] { return state->steps; }};
  }

  Runner legacy_runner(const Problem& problem) {
    const View a = problem.a;
    const View b = problem.b;
    const bool cholesky = problem.method == Method::cholesky;
    const auto call = [this, a](auto s, auto d, auto c, auto z, auto... arguments) {
      return call_for(a.precision, s, d, c, z, handle_, arguments...);
    };
    int length = 0;
    if (problem.factors()) {
      require(cholesky
                  ? call(GABBRO_CUSOLVER(potrf_bufferSize), triangle(problem), a.rows, a.data, a.ld, &length)
                  : call(GABBRO_CUSOLVER(getrf_bufferSize), a.rows, a.cols, a.data, a.ld, &length));
    }
    const AnyPointer work = work_.reserve(static_cast<std::size_t>(length) * element_size(a.precision));
    int* const pivots = device_pivots<int>(problem);
    int* const info = cleared_infos();
    const Step factor = [=] {
      return cholesky
                 ? call(GABBRO_CUSOLVER(potrf), triangle(problem), a.rows, a.data, a.ld, work, length, info)
                 : call(GABBRO_CUSOLVER(getrf), a.rows, a.cols, a.data, a.ld, work, pivots, info);
    };
    const Step solve = [=] {
      return cholesky ? call(GABBRO_CUSOLVER(potrs), triangle(problem), a.rows, b.cols, a.data, a.ld, b.data,
                             b.ld, info + 1)
                      : call(GABBRO_CUSOLVER(getrs), operation(problem), a.rows, b.cols, a.data, a.ld, pivots,
                             b.data, b.ld, info + 1);
    };
    return assemble("cuSOLVER legacy", problem, factor, solve, pivots, info);
  }

  Runner wide_runner(const Problem& problem) {
    const View a = problem.a;
    const View b = problem.b;
    const bool cholesky = problem.method == Method::cholesky;
    const cudaDataType type = data_type(a.precision);
    std::size_t bytes = 0;
    std::size_t host_bytes = 0;
    if (problem.factors()) {
      require(cholesky ? cusolverDnXpotrf_bufferSize(handle_, params_, triangle(problem), a.rows, type,
                                                     a.data, a.ld, type, &bytes, &host_bytes)
                       : cusolverDnXgetrf_bufferSize(handle_, params_, a.rows, a.cols, type, a.data, a.ld,
                                                     type, &bytes, &host_bytes));
    }
    void* const work = work_.reserve(bytes);
    void* const host_work = host_work_.reserve(host_bytes);
    auto* const pivots = device_pivots<std::int64_t>(problem);
    int* const info = cleared_infos();
    const Step factor = [=, this] {
      return cholesky ? cusolverDnXpotrf(handle_, params_, triangle(problem), a.rows, type, a.data, a.ld,
                                         type, work, bytes, host_work, host_bytes, info)
                      : cusolverDnXgetrf(handle_, params_, a.rows, a.cols, type, a.data, a.ld, pivots, type,
                                         work, bytes, host_work, host_bytes, info);
    };
    const Step solve = [=, this] {
      return cholesky ? cusolverDnXpotrs(handle_, params_, triangle(problem), a.rows, b.cols, type, a.data,
                                         a.ld, type, b.data, b.ld, info + 1)
                      : cusolverDnXgetrs(handle_, params_, operation(problem), a.rows, b.cols, type, a.data,
                                         a.ld, pivots, type, b.data, b.ld, info + 1);
    };
    return assemble("cuSOLVER 64-bit", problem, factor, solve, pivots, info);
  }

  /// Least squares is geqrf, unmqr and cuBLAS's trsm.
  Runner qr_runner(const Problem& problem) {
    const View a = problem.a;
    const View b = problem.b;
    const Index k = problem.pivot_count();
    if (problem.method == Method::lq || (problem.steps == Steps::both && a.rows < a.cols))
      throw std::runtime_error("cuSOLVER has no LQ factorisation");
    const auto call = [this, a](auto s, auto d, auto c, auto z, auto... arguments) {
      require(call_for(a.precision, s, d, c, z, handle_, arguments...));
    };
    const std::size_t tau_bytes = k * element_size(a.precision);
    const AnyPointer tau = pivots_.reserve(tau_bytes);
    const cublasOperation_t adjoint = is_complex(a.precision) ? CUBLAS_OP_C : CUBLAS_OP_T;
    std::array<int, 3> lengths{};
    if (problem.factors())
      call(GABBRO_CUSOLVER(geqrf_bufferSize), a.rows, a.cols, a.data, a.ld, lengths.data());
    if (problem.solves())
      call(GABBRO_PEER_ORTHOGONAL(mqr_bufferSize), CUBLAS_SIDE_LEFT, adjoint, b.rows, b.cols, k, a.data, a.ld,
           tau, b.data, b.ld, &lengths[1]);
    if (problem.steps == Steps::generate)
      call(GABBRO_PEER_ORTHOGONAL(gqr_bufferSize), a.rows, k, k, a.data, a.ld, tau, &lengths[2]);
    const int length = std::ranges::max(lengths);
    const AnyPointer work = work_.reserve(static_cast<std::size_t>(length) * element_size(a.precision));
    int* const info = cleared_infos();

    const auto run = [=, this] {
      if (problem.factors())
        call(GABBRO_CUSOLVER(geqrf), a.rows, a.cols, a.data, a.ld, tau, work, length, info);
      if (problem.solves())
        call(GABBRO_PEER_ORTHOGONAL(mqr), CUBLAS_SIDE_LEFT, adjoint, b.rows, b.cols, k, a.data, a.ld, tau,
             b.data, b.ld, work, length, info);
      if (problem.steps == Steps::generate)
        call(GABBRO_PEER_ORTHOGONAL(gqr), a.rows, k, k, a.data, a.ld, tau, work, length, info);
      if (problem.steps != Steps::both) return;
      alignas(16) Wide one;
      store({{&one}, a.precision, 1, 1}, 0, 0, {1, 0});
      call_for(a.precision, cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm, blas_, CUBLAS_SIDE_LEFT,
               CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, k, b.cols, AnyPointer{&one}, a.data,
               a.ld, b.data, b.ld);
    };
    const auto finish = [=]() -> Index {
      copy_bytes(problem.tau.address, tau.address, tau_bytes);
      int status = 0;
      copy_bytes(&status, info, sizeof status);
      return status;
    };
    return {.name = "cuSOLVER", .run = run, .finish = finish, .prepare = [=] {
              copy_bytes(tau.address, problem.tau.address, tau_bytes);
            }};
  }

  /// Null, which asks cuSOLVER not to pivot, unless the method pivots. A solve gets the problem's pivots.
  template <class Pivot>
  Pivot* device_pivots(const Problem& problem) {
    if (problem.method != Method::lu) return nullptr;
    const std::vector<Pivot> given(problem.pivots, problem.pivots + problem.pivot_count());
    Pivot* const pivots = pivots_.reserve(given.size() * sizeof(Pivot));
    copy_bytes(pivots, given.data(), given.size() * sizeof(Pivot));
    return pivots;
  }

  /// The factorisation's info, and then the solve's, which would otherwise overwrite it.
  int* cleared_infos() {
    const std::int64_t zeros = 0;
    int* const infos = infos_.reserve(sizeof zeros);
    copy_bytes(infos, &zeros, sizeof zeros);
    return infos;
  }

  template <class Pivot>
  static Runner assemble(const char* name, const Problem& problem, const Step& factor, const Step& solve,
                         const Pivot* pivots, const int* info) {
    const auto run = [=] {
      if (problem.factors()) require(factor());
      if (problem.solves()) require(solve());
    };
    const auto finish = [=]() -> Index {
      if (problem.factors() && pivots != nullptr) {
        std::vector<Pivot> found(problem.pivot_count());
        copy_bytes(found.data(), pivots, found.size() * sizeof(Pivot));
        std::copy(found.begin(), found.end(), problem.pivots);
      }
      int status = 0;
      copy_bytes(&status, info, sizeof status);
      if (status == 0) copy_bytes(&status, info + 1, sizeof status);
      return status;
    };
    return {name, run, finish};
  }

  cusolverDnHandle_t handle_ = nullptr;
  cublasHandle_t blas_ = nullptr;
  cusolverDnParams_t params_ = nullptr;
  Buffer work_{Memory::device};
  Buffer host_work_{Memory::host};
  Buffer pivots_{Memory::device};
  Buffer infos_{Memory::device};
};

}  // namespace

std::unique_ptr<Peer> make_peer() { return std::make_unique<Cusolver>(); }

}  // namespace gabbro::testing
