#include "testing/inverse/inversion.hpp"

#include <lapacke.h>
#include <magma_v2.h>

#include <memory>
#include <stdexcept>

#include "testing/matrices/generate.hpp"

#ifdef MAGMA_HAVE_CUDA
#include "testing/harness/cuda/cusolver.hpp"
#endif

namespace gabbro::testing {
namespace {

magma_uplo_t uplo_of(const Inversion& problem) { return magma_uplo_const(problem.uplo); }

/// `call` returns LAPACK's info.
Runner blocking_runner(const char* name, Device& device, const Inversion& problem,
                       std::function<Index()> call) {
  const auto info = std::make_shared<Index>();
  return {name,
          [=] { *info = call(); },
          [=] { return *info; },
          {},
          [&] { device.copy(problem.factors, problem.x); }};
}

}  // namespace

Index factor(Device& device, Inversion& problem) {
  const View& f = problem.factors;
  device.copy(problem.a, f);
  problem.pivots.resize(f.rows);
  magma_int_t info = 0;
  if (problem.routine == Routine::getri) {
    call_for(f.precision, GABBRO_SDCZ(magma_, getrf_native), f.rows, f.cols, f.data, f.ld,
             problem.pivots.data(), &info);
  } else {
    call_for(f.precision, GABBRO_SDCZ(magma_, potrf_native), uplo_of(problem), f.rows, f.data, f.ld, &info);
  }
  require_success(std::min(info, 0), "factor the matrix");
  return info;
}

Runner gabbro_inversion(Device& device, Inversion& problem) {
  const View x = problem.x;
  const Index length = x.rows * call_for(x.precision, GABBRO_SDCZ(magma_get_, getri_nb), x.rows);
  const auto buffer = std::make_shared<Buffer>(Memory::device);
  const AnyPointer work = buffer->reserve(length * element_size(x.precision));
  return blocking_runner("Gabbro", device, problem, [&problem, buffer, x, work, length] {
    magma_int_t info = 0;
    const auto call = [&](auto... arguments) { call_for(x.precision, arguments..., &info); };
    const magma_uplo_t uplo = uplo_of(problem);
    const magma_diag_t diag = problem.unit_diagonal ? MagmaUnit : MagmaNonUnit;
    if (problem.routine == Routine::getri)
      call(GABBRO_SDCZ(magma_, getri_gpu), x.rows, x.data, x.ld, problem.pivots.data(), work, length);
    if (problem.routine == Routine::trtri)
      call(GABBRO_SDCZ(magma_, trtri_gpu), uplo, diag, x.rows, x.data, x.ld);
    if (problem.routine == Routine::potri) call(GABBRO_SDCZ(magma_, potri_gpu), uplo, x.rows, x.data, x.ld);
    if (problem.routine == Routine::lauum) call(GABBRO_SDCZ(magma_, lauum_gpu), uplo, x.rows, x.data, x.ld);
    require_success(std::min(info, 0), "invert the matrix");
    return info;
  });
}

Runner lapack_inversion(Device& device, const Inversion& problem) {
  return blocking_runner("LAPACK", device, problem, [&problem] {
    const View& x = problem.x;
    const auto call = [&](auto s, auto d, auto c, auto z, auto... arguments) {
      return call_for(x.precision, s, d, c, z, LAPACK_COL_MAJOR, arguments...);
    };
    if (problem.routine == Routine::getri)
      return call(GABBRO_SDCZ(LAPACKE_, getri), x.rows, x.data, x.ld, problem.pivots.data());
    if (problem.routine == Routine::trtri)
      return call(GABBRO_SDCZ(LAPACKE_, trtri_work), problem.uplo, problem.unit_diagonal ? 'U' : 'N', x.rows,
                  x.data, x.ld);
    if (problem.routine == Routine::potri)
      return call(GABBRO_SDCZ(LAPACKE_, potri_work), problem.uplo, x.rows, x.data, x.ld);
    return call(GABBRO_SDCZ(LAPACKE_, lauum_work), problem.uplo, x.rows, x.data, x.ld);
  });
}

#ifdef MAGMA_HAVE_CUDA
Runner cusolver_inversion(Device& device, const Inversion& problem) {
  // Kept until the process ends, since making one takes longer than most runs.
  static cusolverDnHandle_t handle = nullptr;
  if (handle == nullptr) require(cusolverDnCreate(&handle));

  const View x = problem.x;
  const View factors = problem.factors;
  const Routine routine = problem.routine;
  const cublasFillMode_t uplo = cublas_uplo_const(uplo_of(problem));
  const cublasDiagType_t diag = problem.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  const cudaDataType type = data_type(x.precision);
  int length = 0;
  std::size_t bytes = 0;
  std::size_t host_bytes = 0;
  if (routine == Routine::trtri)
    require(cusolverDnXtrtri_bufferSize(handle, uplo, diag, x.rows, type, x.data, x.ld, &bytes, &host_bytes));
  if (routine == Routine::potri)
    require(call_for(x.precision, GABBRO_CUSOLVER(potri_bufferSize), handle, uplo, x.rows, x.data, x.ld,
                     &length));
  if (routine == Routine::lauum)
    require(call_for(x.precision, GABBRO_CUSOLVER(lauum_bufferSize), handle, uplo, x.rows, x.data, x.ld,
                     &length));

  struct Workspace {
    Buffer device{Memory::device};
    Buffer host{Memory::host};
    Buffer integers{Memory::device};
  };
  const auto room = std::make_shared<Workspace>();
  const AnyPointer work =
      room->device.reserve(bytes + static_cast<std::size_t>(length) * element_size(x.precision));
  void* const host_work = room->host.reserve(host_bytes);
  int* const pivots = room->integers.reserve((x.rows + 1) * sizeof(int));
  int* const info = pivots + x.rows;
  magma_isetvector(x.rows, problem.pivots.data(), 1, pivots, 1, nullptr);
  magma_memset(info, 0, sizeof(int));

  const auto run = [=] {
    if (routine == Routine::getri) {
      require(call_for(x.precision, GABBRO_CUSOLVER(getrs), handle, CUBLAS_OP_N, x.rows, x.rows, factors.data,
                       factors.ld, pivots, x.data, x.ld, info));
    } else if (routine == Routine::trtri) {
      require(cusolverDnXtrtri(handle, uplo, diag, x.rows, type, x.data, x.ld, work, bytes, host_work,
                               host_bytes, info));
    } else if (routine == Routine::potri) {
      require(call_for(x.precision, GABBRO_CUSOLVER(potri), handle, uplo, x.rows, x.data, x.ld, work, length,
                       info));
    } else {
      require(call_for(x.precision, GABBRO_CUSOLVER(lauum), handle, uplo, x.rows, x.data, x.ld, work, length,
                       info));
    }
  };
  const auto finish = [room, info] {
    int status = 0;
    magma_igetvector(1, info, 1, &status, 1, nullptr);
    return status;
  };
  const auto prepare = [=, &device] {
    if (routine != Routine::getri) return device.copy(factors, x);
    const auto set_identity = [&](auto laset, auto one) {
      laset(MagmaFull, x.rows, x.cols, {}, one, x.data, x.ld, device.queue());
    };
    if (x.precision == Precision::s) set_identity(magmablas_slaset, MAGMA_S_ONE);
    if (x.precision == Precision::d) set_identity(magmablas_dlaset, MAGMA_D_ONE);
    if (x.precision == Precision::c) set_identity(magmablas_claset, MAGMA_C_ONE);
    if (x.precision == Precision::z) set_identity(magmablas_zlaset, MAGMA_Z_ONE);
  };
  return {"cuSOLVER", run, finish, {}, prepare};
}
#else
Runner cusolver_inversion(Device& /*device*/, const Inversion& /*problem*/) {
  throw std::runtime_error("this build has no cuSOLVER");
}
#endif

double inversion_error(Device& device, const Inversion& problem, Residual side) {
  const View& x = problem.x;
  if (x.rows == 0) return 0;
  if (problem.routine == Routine::potri || problem.routine == Routine::lauum) {
    call_for(x.precision, GABBRO_SDCZ(magmablas_, symmetrize), uplo_of(problem), x.rows, x.data, x.ld,
             device.queue());
    device.synchronize();
  }
  const Vectors probe = generate_matrix<std::complex<double>>({"rands"}, x.rows, 1);
  const auto size = [&](const Operand& operand) { return norm(device, operand, Norm::frobenius); };
  const auto distance = [&](Vectors expected, const Operand& left, const Operand& right) {
    const Vectors actual = multiply(device, left, multiply(device, right, probe));
    return relative_error(std::move(expected), actual, Norm::frobenius, 1, norm(probe, Norm::frobenius));
  };

  // An upper triangle is seen through its adjoint, which swaps the sides.
  const bool lower = problem.uplo == 'L';
  const double scale = balancing_scale(device, problem.a);
  const Operand factor{problem.factors, lower ? 'N' : 'C',
                       problem.unit_diagonal ? Part::unit_lower : Part::lower,
                       problem.unit_diagonal ? 1 : std::sqrt(scale)};
  if (problem.routine == Routine::lauum) {
    const Operand product{x, 'N', Part::all, scale};
    const Operand adjoint{problem.factors, lower ? 'C' : 'N', Part::upper, factor.scale};
    return distance(multiply(device, product, probe), adjoint, factor) / size(product);
  }
  const bool triangular = problem.routine == Routine::trtri;
  const Operand matrix = triangular ? factor : Operand{problem.a, 'N', Part::all, scale};
  const Operand inverse{x, matrix.op, matrix.part, 1 / matrix.scale};
  const bool inverse_first = (side == Residual::left) == (matrix.op == 'N');
  return (inverse_first ? distance(probe, inverse, matrix) : distance(probe, matrix, inverse)) /
         size(matrix) / size(inverse);
}

}  // namespace gabbro::testing
