"""Runs each test on NumPy arrays, and on those of CuPy and PyTorch where they are installed."""

import importlib.util

import numpy as np
import pytest

import gabbro


class NumPyArrays:
    def put(self, array):
        return array.copy()

    def get(self, array):
        assert isinstance(array, np.ndarray | np.generic)
        return array


class CuPyArrays:
    def __init__(self):
        self.cupy = importlib.import_module("cupy")

    def put(self, array):
        return self.cupy.asarray(array.copy())

    def get(self, array):
        assert isinstance(array, self.cupy.ndarray)
        return array.get(order="A")


class Tensors:
    def __init__(self, device):
        self.torch = importlib.import_module("torch")
        self.device = device

    def put(self, array):
        return self.torch.from_numpy(array.copy()).to(self.device)

    def get(self, array):
        assert array.device.type == self.device
        return array.cpu().numpy()


def _libraries():
    on_gpu = gabbro.backend() == "cuda"
    yield pytest.param(NumPyArrays, id="numpy")
    if importlib.util.find_spec("cupy") and on_gpu:
        yield pytest.param(CuPyArrays, id="cupy")
    if importlib.util.find_spec("torch"):
        yield pytest.param(lambda: Tensors("cuda" if on_gpu else "cpu"), id="torch")


@pytest.fixture(params=list(_libraries()))
def xp(request):
    """`put` makes a C-ordered array of the library, and `get` insists on one and gives a NumPy array."""
    return request.param()


@pytest.fixture(params=["float32", "float64", "complex64", "complex128"])
def dtype(request):
    return np.dtype(request.param)
