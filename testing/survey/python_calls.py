"""The Python package's calls, and those of NumPy, SciPy, PyTorch and CuPy that do the same."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from problems import Arrays, Problem, Size

# Each takes the library's module, A and perhaps B, and names its results. Pivots count from 0.
Call = Callable[..., dict[str, Any]]


def named(names: str, results: Any) -> dict[str, Any]:
    return dict(zip(names.split(), results, strict=False))


NUMPY: dict[str, Call] = {
    "gesv": lambda linalg, A, B: {"B": linalg.solve(A, B)},
    "potrf": lambda linalg, A: {"A": linalg.cholesky(A)},
    "inv": lambda linalg, A: {"A": linalg.inv(A)},
    "qr": lambda linalg, A: named("A R", linalg.qr(A)),
    "syev": lambda linalg, A: named("W A", linalg.eigh(A)),
    "gesvd": lambda linalg, A: named("U W VT", linalg.svd(A)),
}
SCIPY: dict[str, Call] = NUMPY | {
    "getrf": lambda linalg, A: named("A ipiv", linalg.lu_factor(A)),
    "potrf": lambda linalg, A: named("A", linalg.cho_factor(A, lower=True)),
    "qr": lambda linalg, A: named("A R", linalg.qr(A, mode="economic")),
    "gels": lambda linalg, A, B: named("B", linalg.lstsq(A, B)),
}
CALLS: dict[str, dict[str, Call]] = {
    "gabbro": SCIPY,
    "numpy.linalg": NUMPY,
    "scipy.linalg": SCIPY
    | {"gels": lambda linalg, A, B: named("B", linalg.lstsq(A, B, lapack_driver="gelsy"))},
    "torch.linalg": NUMPY | {routine: SCIPY[routine] for routine in ("getrf", "gels")},
    "cupy.linalg": {routine: NUMPY[routine] for routine in ("gesv", "potrf", "inv", "qr")},
}


class PythonTrial:
    """`arrays` is the library whose arrays the call takes. With `copies`, a run moves them there and back."""

    def __init__(
        self, module: str, routine: str, arrays: str, copies: bool, problem: Problem, size: Size
    ) -> None:
        self.module, self.call = importlib.import_module(module), CALLS[module][routine]
        self.xp, self.copies, self.is_stack = importlib.import_module(arrays), copies, size.members > 0
        self.inputs = [
            # PyTorch and CuPy would pack a stack of slices on the host.
            np.ascontiguousarray(array.swapaxes(1, 2)).swapaxes(1, 2) if self.is_stack else array[0]
            for array in problem.inputs.values()
        ]
        self.wait: Callable[[], Any] = lambda: None
        if arrays != "numpy":
            self.wait = (
                self.xp.cuda.synchronize if arrays == "torch" else self.xp.cuda.runtime.deviceSynchronize
            )
        if not copies:
            self.inputs = [self.put(array) for array in self.inputs]
            self.wait()
        self.outputs: dict[str, Any] = {}

    def put(self, array: Any) -> Any:
        return self.xp.from_numpy(array).cuda() if self.xp.__name__ == "torch" else self.xp.asarray(array)

    def get(self, array: Any) -> Any:
        if isinstance(array, np.ndarray):
            return array
        return array.cpu().numpy() if self.xp.__name__ == "torch" else array.get(order="A")

    def prepare(self) -> None:
        """These libraries make their handles in the call."""

    def restore(self) -> None:
        self.outputs = {}

    def run(self) -> None:
        self.outputs = self.call(self.module, *(map(self.put, self.inputs) if self.copies else self.inputs))
        if self.copies:
            self.outputs = {name: self.get(array) for name, array in self.outputs.items()}
        self.wait()

    def results(self) -> Arrays:
        results = {}
        for name, output in self.outputs.items():
            array = self.get(output) if self.is_stack else self.get(output)[None]
            if name == "ipiv" and self.module.__name__ != "torch.linalg":
                array = array + 1
            results[name] = array if array.ndim == 3 else array[..., None]
        return results
