"""What every function does with its arguments: promotes them, checks their shapes, and makes the results."""

import functools
from typing import Any

import numpy as np

from ._libraries import NUMPY, Shape, library_of

# In the order of gabbro_precision_t.
PRECISIONS = ("float32", "float64", "complex64", "complex128")
_DOUBLE, _COMPLEX = 1, 2
# An aligned array of these has whole elements for strides.
_REAL_TYPES = {name: np.dtype(name) for name in PRECISIONS[:_COMPLEX]}
# In place of a result and its target.
UNWANTED: tuple[Any, object] = None, np.empty(0)


@functools.lru_cache(maxsize=64)
def type_name(dtype: Any) -> str:
    """NumPy's name for an element type of any of the libraries."""
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


@functools.lru_cache(maxsize=64)
def _precision_for(dtype: Any) -> int:
    name = type_name(dtype)
    if name in PRECISIONS:
        return PRECISIONS.index(name)
    if name in ("float16", "bfloat16", "complex32"):
        return _COMPLEX if name == "complex32" else 0
    if name.startswith(("int", "uint", "bool")):
        return _DOUBLE
    raise TypeError(f"arrays of type {name} are not supported")


def adopt(value: Any) -> Any:
    return library_of(value).adopt(value)


def matrices(value: Any, name: str, *, square: bool) -> Any:
    array = value if type(value) is np.ndarray else adopt(value)
    shape = array.shape
    if len(shape) < 2 or (square and shape[-1] != shape[-2]):
        kind = "square matrix" if square else "matrix"
        raise ValueError(f"{name} must be a {kind} or a stack of them, but has shape {tuple(shape)}")
    return array


def sides(value: Any, a: Any) -> tuple[Any, bool]:
    """The right-hand sides for `a` as matrices, and whether they were one vector."""
    b = value if type(value) is np.ndarray else adopt(value)
    is_vector = b.ndim == 1
    if b.ndim == 0 or b.shape[0 if is_vector else -2] != a.shape[-2]:
        raise ValueError(f"the shapes {tuple(a.shape)} and {tuple(b.shape)} are incompatible")
    return b[:, None] if is_vector else b, is_vector


class Call:
    """Some stacks of matrices, brought to one precision. Pivots keep their type."""

    __slots__ = ("dtype", "gpu", "inputs", "leading", "library", "setting")

    def __init__(self, check_finite: bool, *arrays: Any, pivots: Any = None) -> None:
        precision = 0
        for array in arrays:
            precision |= _precision_for(array.dtype)
        self.dtype = dtype = PRECISIONS[precision]
        self.library, self.gpu = NUMPY, -1
        self.leading: Shape = ()
        self.inputs = []
        for array in arrays:
            self.inputs.append(self._take(array, dtype))
        if pivots is not None:
            self.inputs.append(self._take(pivots, "int32"))
        stream = self.library.stream(self.gpu) if self.gpu >= 0 else 0
        self.setting = (precision, bool(check_finite), self.gpu, stream)

    def _take(self, array: Any, dtype: str) -> object:
        if array.ndim > 2 and (leading := array.shape[:-2]) != self.leading:
            self.leading = np.broadcast_shapes(self.leading, leading) if self.leading else tuple(leading)
        # NumPy's arrays need no export, and each call that is saved shows on a tiny matrix.
        if type(array) is np.ndarray:
            is_ready = array.dtype is _REAL_TYPES.get(dtype) and array.flags.aligned
            return array if is_ready else NUMPY.cast(array, dtype)
        library = library_of(array)
        gpu = library.gpu(array)
        if self.library is not NUMPY and type(library) is not type(self.library):
            raise TypeError("CuPy arrays and PyTorch tensors cannot be mixed in one call")
        if gpu != self.gpu and min(gpu, self.gpu) >= 0:
            raise ValueError(f"the arrays are on different GPUs, {self.gpu} and {gpu}")
        self.library, self.gpu = library, max(gpu, self.gpu)
        return library.export(library.cast(array, dtype))

    @property
    def real_dtype(self) -> str:
        return PRECISIONS[self.setting[0] & _DOUBLE]

    def result(self, *shape: int, dtype: str | None = None) -> tuple[Any, object]:
        """A number, vector or column-major matrix for each member; and the same for the library to fill."""
        dimensions, dtype = self.leading + shape[::-1], dtype or self.dtype
        target: object
        if self.library is NUMPY:
            array = target = np.empty(dimensions, _REAL_TYPES.get(dtype, dtype))
        else:
            array = self.library.empty(dimensions, dtype, self.gpu)
            target = self.library.export(array)
        return array.swapaxes(-1, -2) if len(shape) == 2 else array, target

    def solutions(self, rows: int, b: Any, is_vector: bool) -> tuple[Any, object]:
        return self.result(rows) if is_vector else self.result(rows, b.shape[-1])

    def name(self, member: int) -> str:
        """What a message calls one of the matrices."""
        if not self.leading:
            return "the matrix"
        return f"matrix {[int(index) for index in np.unravel_index(member, self.leading)]} of the stack"
