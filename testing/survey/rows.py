"""Which calls are compared with which."""

import importlib.util
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import calls
from libraries import HAS_GPU
from native import NativeTrial
from problems import Arrays, Problem, Size
from python_calls import CALLS, PythonTrial

# The routines that stand for their families where a row is dear, or a door only passes the arguments on.
CHIEF = "gesv", "posv", "gels", "potri", "inv", "dsgesv", "syev", "gtsv"
# Above this order the CPU takes seconds, so only a few calls are timed there.
CPU_ORDER = 4000
QUICK_ON_CPU = calls.IN_STEPS["gesv"], calls.LAPACK["getrs"], calls.LAPACK["potrs"]


class Trial(Protocol):
    def prepare(self) -> None: ...
    def restore(self) -> None: ...
    def run(self) -> None: ...
    def results(self) -> Arrays: ...


@dataclass(frozen=True)
class Contender:
    name: str
    bind: Callable[[Problem, Size], Trial] = field(compare=False)
    on_cpu: bool = False


@dataclass(frozen=True)
class Row:
    door: str
    routine: str
    size: Size
    ours: Contender
    peers: tuple[Contender, ...]


def native(name: str, library: str, text: str, copies: bool = False) -> Contender:
    return Contender(name, partial(NativeTrial, library, text, copies), library == "openblas")


def native_rows(size: Size, distributed: bool) -> Iterator[Row]:
    on_device, on_gpu = (
        (calls.BATCHED, calls.BATCHED_PEERS) if size.members else (calls.DEVICE, calls.CUSOLVER)
    )
    for routine, peers in on_gpu.items():
        there = [native(name, "", text) for name, text in peers.items() if HAS_GPU]
        here = [native(f"{name}+copy", "", text, True) for name, text in peers.items() if HAS_GPU]
        for name, table in calls.OPENBLAS.items():
            if routine in table and (size.order < CPU_ORDER or table[routine] in QUICK_ON_CPU):
                here.append(native(name, "openblas", table[routine]))
        doors = [("C/device", "gabbro", on_device, there)]
        if not size.members:
            doors += [("C/host", "gabbro", calls.HOST, here), ("LAPACK", "gabbro_lapack", calls.LAPACK, here)]
        if not size.members and distributed:
            doors.append(("grid", "gabbro_mp", calls.DISTRIBUTED, there))
        for door, library, table, others in doors:
            if routine not in table:
                continue
            yield Row(door, routine, size, native(door, library, table[routine]), tuple(others))
            if library == "gabbro" and routine in CHIEF:
                fortran, text = (
                    door.replace("C", "Fortran"),
                    re.sub(r"magma_(\w+)", r"magmaf_\1_", table[routine]),
                )
                yield Row(fortran, routine, size, native(fortran, library, text), tuple(others))


def python_rows(size: Size) -> Iterator[Row]:
    def python(module: str, routine: str, arrays: str, copies: bool = False) -> Contender:
        name = f"gabbro on {arrays}" if module == "gabbro" else module.split(".")[0] + "+copy" * copies
        on_cpu = arrays == "numpy" and module != "gabbro"
        return Contender(name, partial(PythonTrial, module, routine, arrays, copies), on_cpu)

    gpu_libraries = [name for name in ("torch", "cupy") if HAS_GPU and importlib.util.find_spec(name)]
    cpu_libraries = ["numpy"] if size.members else ["numpy", "scipy"]
    routines = "gesv potrf inv syev gesvd" if size.members else "getrf gesv potrf inv qr gels"
    for routine in routines.split():
        on_gpu = [name for name in gpu_libraries if routine in CALLS[f"{name}.linalg"]]
        on_cpu = [name for name in cpu_libraries if routine in CALLS[f"{name}.linalg"]]
        here = [python(f"{name}.linalg", routine, name, True) for name in on_gpu]
        if max(size) < CPU_ORDER:
            here += [python(f"{name}.linalg", routine, "numpy") for name in on_cpu]
        yield Row("Python/host", routine, size, python("gabbro", routine, "numpy"), tuple(here))
        if on_gpu:
            there = tuple(python(f"{name}.linalg", routine, name) for name in on_gpu)
            yield Row("Python/device", routine, size, python("gabbro", routine, on_gpu[0]), there)
