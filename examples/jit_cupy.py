"""Finds the principal stresses of many cells in one CuPy kernel, with a generated eigensolver.

Usage: python jit_cupy.py [PATH_OF_LIBGABBRO_JIT]
"""

import ctypes
import sys

import cupy
import numpy

# A thread builds its cell's stress from the strain, in its own memory.
KERNEL = """
extern "C" __global__ void principal_stresses(const double* strains, double* values, int* info, int count) {
  const long long cell = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= count) return;
  const double* const strain = strains + 9 * cell;
  double stress[9], work[WORK_BYTES / sizeof(double)];
  for (int k = 0; k < 9; ++k) stress[k] = 2 * strain[k] + (k % 4 == 0 ? strain[0] + strain[4] + strain[8] : 0);
  info[cell] = eigenvalues(stress, values + 3 * cell, work);
}
"""


def generate(library: str, description: str) -> tuple[str, int, int]:
    """Returns a solver's source, the bytes of its workspace, and a block size."""
    jit = ctypes.CDLL(library)
    jit.gabbro_jit_create.restype = ctypes.c_void_p
    jit.gabbro_jit_source.restype = jit.gabbro_jit_last_error.restype = ctypes.c_char_p
    jit.gabbro_jit_workspace_bytes.restype = ctypes.c_size_t
    solver = ctypes.c_void_p(jit.gabbro_jit_create(description.encode()))
    if not solver:
        raise ValueError(jit.gabbro_jit_last_error().decode())
    source = jit.gabbro_jit_source(solver).decode()
    sizes = jit.gabbro_jit_workspace_bytes(solver), jit.gabbro_jit_block_size(solver)
    jit.gabbro_jit_destroy(solver)
    return source, *sizes


def main() -> int:
    library = sys.argv[1] if len(sys.argv) > 1 else "libgabbro_jit.so"
    source, work_bytes, block = generate(
        library, "function=heev type=d n=3 execution=thread symbol=eigenvalues"
    )
    kernel = cupy.RawKernel(
        source + KERNEL, "principal_stresses", ("-std=c++17", f"-DWORK_BYTES={work_bytes}")
    )

    count = 100_000
    gradients = numpy.random.default_rng(1).standard_normal((count, 3, 3))
    strains = (gradients + gradients.transpose(0, 2, 1)) / 2
    values = cupy.empty((count, 3))
    info = cupy.empty(count, dtype=cupy.int32)
    kernel(
        (-(-count // block),), (block,), (cupy.asarray(strains, order="C"), values, info, numpy.int32(count))
    )

    stresses = 2 * strains + numpy.trace(strains, axis1=1, axis2=2)[:, None, None] * numpy.eye(3)
    error = abs(values.get() - numpy.linalg.eigvalsh(stresses)).max()
    print(f"{count} cells, largest difference from NumPy {error:.1e}")
    return 0 if error < 1e-12 and not info.any() else 1


if __name__ == "__main__":
    sys.exit(main())
