"""The few things that differ between NumPy, CuPy and PyTorch. The last two are never imported here."""

import functools
import math
import sys
from typing import Any, TypeAlias

import numpy as np

# A NumPy, CuPy or PyTorch array, or as an input whatever `numpy.asarray` takes. A result's library and element
# type depend on all the inputs, and CuPy has no annotations, so a type checker is told no more.
Array: TypeAlias = Any
Shape = tuple[int, ...]


class NumPy:
    """Also takes whatever `numpy.asarray` does. Element types go by NumPy's names."""

    def adopt(self, value: Any) -> Any:
        if type(value) is not np.ndarray and np.ma.isMaskedArray(value):
            raise ValueError("masked arrays are not supported")
        return np.asarray(value)

    def gpu(self, array: Any) -> int:
        """The array's GPU, or -1."""
        return -1

    def stream(self, gpu: int) -> int:
        return 0

    def cast(self, array: Any, dtype: str) -> Any:
        array = array.astype(dtype, copy=False)
        # DLPack counts strides in elements, which those of a record's field need not be.
        regular = array.flags.aligned and math.gcd(*array.strides) % array.itemsize == 0
        return array if regular else array.copy()

    def empty(self, shape: Shape, dtype: str, gpu: int) -> Any:
        return np.empty(shape, dtype)

    def export(self, array: Any) -> object:
        return array


class CuPy(NumPy):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def adopt(self, value: Any) -> Any:
        return value

    def gpu(self, array: Any) -> int:
        return int(array.data.device_id)

    def stream(self, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr)

    def cast(self, array: Any, dtype: str) -> Any:
        if array.dtype == dtype:
            return array
        with array.device:
            return array.astype(dtype)

    def empty(self, shape: Shape, dtype: str, gpu: int) -> Any:
        if gpu == self.cupy.cuda.runtime.getDevice():
            return self.cupy.ndarray(shape, dtype)
        with self.cupy.cuda.Device(gpu):
            return self.cupy.ndarray(shape, dtype)

    def export(self, array: Any) -> object:
        # The call itself follows the caller's stream, so the export need not wait.
        return array.__dlpack__(stream=-1)


class PyTorch(NumPy):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def adopt(self, value: Any) -> Any:
        if value.requires_grad and self.torch.is_grad_enabled():
            raise ValueError("gabbro has no gradients: pass tensor.detach(), or use torch.no_grad()")
        if value.layout != self.torch.strided or not (value.is_cuda or value.is_cpu):
            raise TypeError("a tensor must be dense, and on the CPU or a CUDA device")
        return value

    def gpu(self, array: Any) -> int:
        return int(array.get_device())

    def stream(self, gpu: int) -> int:
        return int(self.torch.cuda.current_stream(gpu).cuda_stream)

    def cast(self, array: Any, dtype: str) -> Any:
        wanted = getattr(self.torch, dtype)
        if array.dtype != wanted:
            array = array.to(wanted)
        # DLPack cannot say that a view is conjugated or negated.
        return array.resolve_conj().resolve_neg() if array.is_conj() or array.is_neg() else array

    def empty(self, shape: Shape, dtype: str, gpu: int) -> Any:
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=gpu if gpu >= 0 else "cpu")

    def export(self, array: Any) -> object:
        return self.torch.utils.dlpack.to_dlpack(array)


NUMPY = NumPy()


@functools.lru_cache(maxsize=64)
def _library_for(kind: Any) -> NumPy:
    for module, array, library in (("cupy", "ndarray", CuPy), ("torch", "Tensor", PyTorch)):
        if issubclass(kind, getattr(sys.modules.get(module), array, ())):
            return library()
    return NUMPY


def library_of(value: object) -> NumPy:
    kind: type = type(value)
    return _library_for(kind)
