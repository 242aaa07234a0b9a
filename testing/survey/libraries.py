"""The shared libraries, their handles, and device memory. Nothing is loaded before it is asked for."""

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np
from problems import Array

HAS_GPU = os.environ.get("GABBRO_BACKEND") != "host" and any(
    Path(driver).exists() for driver in ("/dev/nvidiactl", "/dev/dxg")
)
NVIDIA = "cusolver", "cublas", "cusparse"
HANDLES = {
    "solver": "cusolverDnCreate",
    "params": "cusolverDnCreateParams",
    "syevj": "cusolverDnCreateSyevjInfo",
    "gesvdj": "cusolverDnCreateGesvdjInfo",
    "blas": "cublasCreate_v2",
    "sparse": "cusparseCreate",
}
folder = Path("build")


@functools.cache
def load(name: str) -> ctypes.CDLL:
    if name == "gabbro_lapack":
        return ctypes.CDLL(str(folder / "testing/lapack/libas_linked.so"))
    if name.startswith("gabbro"):
        return ctypes.CDLL(str(folder / f"src/lib{name}.so"))
    if name == "openblas":
        return ctypes.CDLL("libopenblas.so.0")
    return ctypes.CDLL(str(Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), f"lib64/lib{name}.so")))


def nvidia(function: str) -> Any:
    return load(next((name for name in NVIDIA if function.startswith(name)), "cudart"))[function]


def succeed(status: int | None, function: str) -> None:
    if status:
        raise RuntimeError(f"{function} gave {status}")


def cuda(function: str, *arguments: Any) -> None:
    words = [ctypes.c_int64(value) if isinstance(value, int) else value for value in arguments]
    succeed(nvidia(function)(*words), function)


@functools.cache
def handle(name: str) -> ctypes.c_void_p:
    made = ctypes.c_void_p()
    cuda(HANDLES[name], ctypes.byref(made))
    return made


@functools.cache
def grid() -> ctypes.c_void_p:
    """Of this process alone."""
    library, made = load("gabbro_mp"), ctypes.c_void_p()
    is_open_mpi = hasattr(library, "ompi_mpi_comm_world")
    world = library["ompi_mpi_comm_world"] if is_open_mpi else 0x44000000  # MPICH's
    succeed(library.gabbro_mp_grid_create(world, 1, 1, 101, -1, ctypes.byref(made)), "gabbro_mp_grid_create")
    return made


@functools.cache
def start_mpi() -> None:
    os.environ["OMPI_MCA_ess_singleton_isolated"] = "1"
    succeed(load("gabbro_mp").MPI_Init(None, None), "MPI_Init")


class DeviceBuffer:
    """The host back end takes any memory for a device's."""

    def __init__(self, size: int) -> None:
        self.size, self.address = size, 0
        if HAS_GPU:
            pointer = ctypes.c_void_p()
            cuda("cudaMalloc", ctypes.byref(pointer), max(size, 1))
            self.address = pointer.value or 0
        else:
            self.storage = np.empty(size, np.uint8)
            self.address = self.storage.ctypes.data

    def __del__(self) -> None:
        if HAS_GPU:
            nvidia("cudaFree")(ctypes.c_void_p(self.address))

    def read_from(self, source: "Array | DeviceBuffer") -> "DeviceBuffer":
        copy(
            self.address,
            source.address if isinstance(source, DeviceBuffer) else source.ctypes.data,
            self.size,
        )
        return self

    def write_to(self, target: Array) -> None:
        copy(target.ctypes.data, self.address, self.size)


def copy(target: int, source: int, size: int) -> None:
    if HAS_GPU:
        cuda("cudaMemcpy", target, source, size, 4)  # cudaMemcpyDefault
    else:
        ctypes.memmove(target, source, size)


def device_wait() -> Any:
    if HAS_GPU:
        return nvidia("cudaDeviceSynchronize")
    wait = load("gabbro")["magma_sync_wtime"]
    wait.restype = None
    return functools.partial(wait, None)
