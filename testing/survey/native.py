"""Binds the calls of `calls.py` to a problem's arrays, through ctypes."""

import ctypes
import functools
from typing import Any

import libraries
import numpy as np
from libraries import DeviceBuffer
from problems import Array, Arrays, Problem, Size, assign, empty

# As Fortran, MAGMA and NVIDIA's libraries take them.
OPTIONS = {
    "plain": ("N", 111, 0),
    "transposed": ("T", 112, 1),
    "upper": ("U", 121, 1),
    "lower": ("L", 122, 0),
    "full": ("F", 123, 2),
    "stored": ("N", 131, 0),
    "left": ("L", 141, 0),
    "vectors": ("V", 302, 1),
    "some": ("S", 305, 1),
    "real": ("", 0, 1),
}


class Descriptor(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_int64 * 4), ("first", ctypes.c_int * 2), ("ld", ctypes.c_int64))


class NativeTrial:
    """`library` has the calls, or is empty for NVIDIA's. With `copies`, a run moves the data there and back."""

    def __init__(self, library: str, calls: str, copies: bool, problem: Problem, size: Size) -> None:
        self.library, self.copies, self.problem = library, copies, problem
        steps = [step.split() for step in calls.split(";")]
        self.steps = [step for step in steps if step[0] != "="]
        self.places = {name: name for name in (*problem.overwritten.split(), *problem.results)}
        self.places |= {step[1]: step[2] for step in steps if step[0] == "="}
        n, count = size.order, max(size.members, 1)
        self.numbers = {"n": n, "k": 2 * n // 3, "count": count, "room": 128 * n + 8192, "bytes": 0}
        self.shapes = {"info": (1, 1), "steps": (2, 1), "zero": (1, 1), "work": (self.numbers["room"], 1)}
        self.shapes["square"] = n, n
        self.shapes |= dict.fromkeys(("X", "ones", "ipiv", "ipiv64", "tau"), (n, 1))
        self.shapes |= problem.results | {name: array.shape[1:] for name, array in problem.inputs.items()}

        words = {word for step in self.steps for word in step[1:]} - {"@work"}
        self.on_device = {word.lstrip("@#") for word in words if word[0] in "@#"}
        self.host = {name: self.blank(name) for name in self.on_device | (words & set(self.shapes))}
        self.device: dict[str, DeviceBuffer] = {}
        self.restore_host()
        self.functions = [self.find(step[0]) for step in self.steps]
        if library == "gabbro_lapack":
            # It would load this in its first call, and no other contender's time includes loading.
            libraries.load("gabbro")
        if library == "gabbro_mp":
            libraries.start_mpi()
        if not copies:
            self.allocate()
        self.originals = {
            name: DeviceBuffer(buffer.size).read_from(self.host[name])
            for name, buffer in self.device.items()
            if name != "square"
        }
        self.pointers = {word: self.point_at(word[2:]) for word in words if word.startswith("@@")}
        self.bound: list[Any] = []

    def blank(self, name: str) -> Array:
        dtype = {"ipiv": np.int32, "info": np.int32, "ipiv64": np.int64}.get(name, float)
        array = empty(self.numbers["count"], *self.shapes[name], dtype)
        if name != "square" and name not in self.problem.inputs:
            array.fill(name == "ones")
        return array

    def find(self, name: str) -> Any:
        function = libraries.load(self.library)[name] if self.library else libraries.nvidia(name)
        function.restype = None if name.endswith("_") else ctypes.c_int
        return function

    def allocate(self) -> None:
        self.device = {name: DeviceBuffer(self.host[name].nbytes) for name in self.on_device}

    def point_at(self, name: str) -> DeviceBuffer:
        addresses = self.device[name].address + np.arange(self.numbers["count"]) * self.host[name][0].nbytes
        return DeviceBuffer(addresses.nbytes).read_from(addresses)

    def arguments(self, word: str, fortran: bool) -> list[Any]:
        def passed(value: int) -> Any:
            # Converted once, as a reference is, so that neither kind of call pays for it.
            return ctypes.byref(ctypes.c_int64(value)) if fortran else ctypes.c_int64.from_param(value)

        if word in OPTIONS:
            letter, ours, theirs = OPTIONS[word]
            return [letter.encode() if fortran else passed(ours if self.library else theirs)]
        if word in libraries.HANDLES or word == "grid":
            return [libraries.grid() if word == "grid" else libraries.handle(word)]
        if word[0] == "#":
            rows, cols = self.shapes[word[1:]]
            descriptor = ctypes.byref(Descriptor((rows, cols, 64, 64), (0, 0), rows))
            return [passed(self.device[word[1:]].address), passed(1), passed(1), descriptor]
        if word[0] == "@":
            buffer = self.pointers.get(word) or self.device.get(word[1:])
            return [passed(buffer.address if buffer else 0)]
        if word in self.host:
            return [ctypes.c_void_p.from_param(self.host[word].ctypes.data)]
        return [passed(eval(word, {}, self.numbers))]

    def prepare(self) -> None:
        """Handles and workspace, which only a first call is charged for."""
        if self.copies:
            self.allocate()
        needs = {"&entries": 0, "&bytes": 0, "&host_bytes": 0}

        def bind(function: Any, step: list[str], sizes: dict[str, ctypes.c_int64]) -> Any:
            arguments: list[Any] = []
            for word in step[1:]:
                given = word in sizes
                arguments += (
                    [ctypes.byref(sizes[word])] if given else self.arguments(word, step[0].endswith("_"))
                )
            return functools.partial(function, *arguments)

        calls = list(zip(self.functions, self.steps, strict=True))
        for function, step in calls:
            if "_bufferSize" in step[0]:
                sizes = {word: ctypes.c_int64() for word in needs}
                libraries.succeed(bind(function, step, sizes)(), step[0])
                needs = {word: max(needs[word], sizes[word].value) for word in needs}
        size = max(8 * needs["&entries"], needs["&bytes"])
        self.numbers |= {"bytes": size, "entries": size // 8, "host_bytes": needs["&host_bytes"]}
        self.host["host_work"] = np.empty(needs["&host_bytes"] + 1, np.uint8)
        if any("@work" in step for step in self.steps):
            self.device["work"] = DeviceBuffer(size)
        self.bound = [bind(function, step, {}) for function, step in calls if "_bufferSize" not in step[0]]
        # Gabbro's calls return finished, except for batches.
        if not self.library or "_batched" in self.steps[0][0]:
            self.bound.append(libraries.device_wait())

    def restore_host(self) -> None:
        for name, array in self.problem.inputs.items():
            if name in self.host:
                assign(self.host[name], array)

    def restore(self) -> None:
        if not self.originals:
            return self.restore_host()
        for name, original in self.originals.items():
            self.device[name].read_from(original)
        libraries.device_wait()()

    def run(self) -> None:
        if self.copies:
            for name in self.on_device & {*self.problem.inputs, "ones", "info"}:
                self.device[name].read_from(self.host[name])
        for call in self.bound:
            if status := call():
                raise RuntimeError(f"a call gave {status}")
        if self.copies:
            self.fetch()

    def fetch(self) -> None:
        for name, place in self.places.items():
            if (place := place.rstrip("'")) in self.on_device:
                # A result of the same size goes where the caller expects it.
                if place == "square":
                    self.host[place] = self.host[name]
                self.device[place].write_to(self.host[place])

    def results(self) -> Arrays:
        if not self.copies:
            self.fetch()
        if "info" in self.host:
            on_host = self.host["info"].any()
            if "info" in self.device:
                self.device["info"].write_to(self.host["info"])
            if on_host or self.host["info"].any():
                raise RuntimeError("info is not 0")
        return {
            name: self.host[place[:-1]].swapaxes(1, 2) if place.endswith("'") else self.host[place]
            for name, place in self.places.items()
        }
