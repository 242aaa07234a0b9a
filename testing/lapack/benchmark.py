"""Times programs with and without libgabbro_lapack.so, and checks every result."""

import argparse
import ctypes
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from call_log import take_entries
from problems import MIXED, NAMES, Lapack, assert_agree, make_inputs

# The least orders that are served, in each precision.
ORDERS = sorted(math.ceil(order * 2 ** (k / 3)) for order in (512, 768, 1024, 1536) for k in (-2, -1, 0, 1))
DEPTHS = 32, 64, 128, 256, 512, 1024


def time_numpy(cases: list[str]) -> None:
    """One call for each case, such as 16384C. Prints what time_dgesv does."""
    entries = np.random.default_rng(1).random(max(int(case[:-1]) for case in cases) ** 2)
    for case in cases:
        n = int(case[:-1])
        A, b = entries[: n * n].reshape(n, n), np.ones(n)
        A = A.T if case.endswith("F") else A
        start = time.perf_counter()
        x = np.linalg.solve(A, b)
        seconds = time.perf_counter() - start
        error = np.linalg.norm(A @ x - b) / np.linalg.norm(A) / np.linalg.norm(x)
        print(f"first {seconds:.4g} best {seconds:.4g} error {error:.1e}", flush=True)
        assert error < 30 * np.finfo(float).eps


def compare_program(titles: list[str], library: Path, alone: list[str], preloaded: list[str]) -> None:
    """Each of the two commands prints a line for each title."""
    outputs = [
        subprocess.check_output(command, env=os.environ | {"LD_PRELOAD": preload}, text=True).splitlines()
        for command, preload in ((alone, ""), (preloaded, str(library)))
    ]
    for title, own_line, our_line in zip(titles, outputs[0], outputs[1], strict=True):
        own = float(own_line.split()[3])
        first, best, error = map(float, our_line.split()[1::2])
        print(
            f"{title}: {own:.4g} s alone; preloaded, {first:.4g} s at first ({own / first:.2f}x) "
            f"and {best:.4g} s at best ({own / best:.2f}x, {best - own:+.3g} s); error {error}",
            flush=True,
        )


def speed_up(ours: Lapack, own: Lapack, name: str, shape: tuple[int, int, int]) -> float | None:
    """None if the call is forwarded. The two take turns, so ours meets OpenBLAS's spinning threads."""
    inputs = make_inputs(name, *shape)
    seconds: list[list[float]] = [[], []]
    for _ in range(4):
        results = []
        for lapack, times in zip((ours, own), seconds, strict=True):
            run, arguments = lapack.bind(name, inputs)
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
            results.append(arguments)
            if any(entry.route != "served" for entry in take_entries(os.environ["GABBRO_LOG_FILE"])):
                return None
    assert_agree(name, results[0], results[1])
    return min(seconds[1]) / min(seconds[0])


def shapes_of(name: str, thin: bool) -> list[tuple[int, int, int]]:
    stem = name[1:].replace("un", "or")
    if not thin:
        return [(n, n, 1 if stem.endswith(("sv", "gels")) else n) for n in ORDERS]
    if stem in ("getrs", "potrs", "ormqr", "ormlq") or name in MIXED:
        return [(2048, 2048, depth) for depth in DEPTHS]
    if stem in ("getrf", "geqrf", "orgqr", "gels"):
        return [(16384, depth, depth if stem == "orgqr" else 1) for depth in DEPTHS]
    return [(depth, 16384, depth) for depth in DEPTHS] if stem in ("gelqf", "orglq") else []


def sweep(library: Path, precisions: str) -> None:
    """Grows each routine's problem until the library serves it and is 1.2 times as fast."""
    with tempfile.NamedTemporaryFile() as log:
        os.environ |= {"GABBRO_LOG": "1", "GABBRO_LOG_FILE": log.name}
        os.environ.setdefault("GABBRO_BACKEND", "cuda")
        own = Lapack(ctypes.CDLL("libopenblas.so.0"))
        ours = Lapack(ctypes.CDLL(str(library)))  # Loaded locally, it leaves the other's inner calls alone.
        for thin, precision in itertools.product((False, True), precisions):
            for name in (name for name in NAMES if name[0] == precision):
                cells = []
                for shape in shapes_of(name, thin):
                    if (ratio := speed_up(ours, own, name, shape)) is not None:
                        cells.append(f"{shape}: {ratio:.2f}x")
                        if ratio > 1.2:
                            break
                if cells:
                    print(f"{name:7}", *cells, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("part", choices=["dgesv", "numpy", "thresholds"])
    parser.add_argument("-n", default="16384", help="dgesv's order")
    parser.add_argument("-p", default="dzsc", help="the thresholds' precisions")
    parser.add_argument(
        "--cases", nargs="+", default=["16384C", "16384F", "16000C"], help="NumPy's sizes and orders"
    )
    options = parser.parse_args()
    library = options.build.resolve() / "src/libgabbro_lapack.so"
    timer = str(options.build / "testing/lapack/time_dgesv")

    if options.part == "dgesv":
        compare_program(["dgesv, n = 8"], library, [timer, "8", "100"], [timer, "8", "100"])
        compare_program(
            [f"dgesv, n = {options.n}"], library, [timer, options.n, "0"], [timer, options.n, "2"]
        )
    elif options.part == "numpy":
        command = [sys.executable, __file__, "--time-numpy", *options.cases]
        compare_program([f"numpy.linalg.solve, {case}" for case in options.cases], library, command, command)
    else:
        sweep(library, options.p)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time-numpy"]:
        time_numpy(sys.argv[2:])
    else:
        main()
