#include "mp/blacs.hpp"

#include "core/error.hpp"
#include "mp/mpi_communicator.hpp"

// Weak, since a program that uses only gabbro/mp.h has no BLACS.
extern "C" __attribute__((weak)) void blacs_gridinfo_(const int* context, int* rows, int* cols, int* row,
                                                      int* col);
extern "C" __attribute__((weak)) void blacs_get_(const int* context, const int* what, int* value);

namespace gabbro::distributed {

std::optional<BlacsContext> BlacsContext::of(int handle) {
  if (blacs_gridinfo_ == nullptr || blacs_get_ == nullptr) return std::nullopt;
  Grid shape{.device = GABBRO_MP_DEVICE_BY_RANK};
  blacs_gridinfo_(&handle, &shape.rows, &shape.cols, &shape.row, &shape.col);
  if (shape.rows < 1 || shape.row < 0) return std::nullopt;
  constexpr int kSystemContext = 10;
  int comm = 0;
  blacs_get_(&handle, &kSystemContext, &comm);
  return BlacsContext{shape, MPI_Comm_f2c(comm)};
}

Grid* BlacsContext::grid() const {
  static const int key = [] {
    const auto destroy = [](MPI_Comm, int, void* grid, void*) {
      gabbro_mp_grid_destroy(static_cast<gabbro_mp_grid_t>(grid));
      return MPI_SUCCESS;
    };
    int made = 0;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destroy, &made, nullptr));
    return made;
  }();
  gabbro_mp_grid_t grid = nullptr;
  int known = 0;
  check_mpi(MPI_Comm_get_attr(comm, key, static_cast<void*>(&grid), &known));
  if (known != 0) return grid;

  magma_device_t programs = 0;
  magma_getdevice(&programs);
  try {
    grid = make_grid(comm, shape, false).release();
  } catch (const Error& error) {
    if (error.code() != MAGMA_ERR_NOT_SUPPORTED) core().report_exception("ScaLAPACK calls stay on the CPU");
  }
  magma_setdevice(programs);
  check_mpi(MPI_Comm_set_attr(comm, key, grid));
  return grid;
}

}  // namespace gabbro::distributed
