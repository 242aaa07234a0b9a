#!/usr/bin/env python3
"""Times gabbro.solve against torch.linalg.solve and cupy.linalg.solve on the GPU, and checks every result.

Each peer is compared with Gabbro on its own library's arrays, which share their memory. A time is the median
wall time of a call and a wait for the device, after one call that is not timed. It exits with 1 if a result
is wrong.
"""

import argparse
import itertools
import statistics
import sys
import time
import warnings

import cupy
import torch

import gabbro

ORDERS = "256,257,383,613,1024,2047,3333,4096,6999,8192,12000,12288,13333,16384,19997"
STACKS = (
    "100000x2,100000x3,100000x4,100000x8,100000x16,100000x17,100000x32,10000x33,10000x64,10000x100,1000x256,"
    "200x511,10x8,100x32,1000x16,10x100,100x128,4x256,16x300,8x1000,32x1024,4x4096"
)


def parse_options():
    def shapes(text):
        sizes = [[int(size) for size in item.split("x")] for item in text.split(",") if item]
        return [(*size, size[-1]) for size in sizes]

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=shapes, default=f"{ORDERS},{STACKS}", help="a list of N or COUNTxN")
    parser.add_argument("--dtypes", default="float32,float64")
    parser.add_argument("--sides", type=int, default=1, help="right-hand sides for each matrix")
    parser.add_argument("--budget", type=float, default=0.1, help="seconds for each time; at least 3 calls")
    return parser.parse_args()


def median_ms(solve, a, b, budget):
    """Also gives the last result."""
    times = []
    while len(times) < 4 or sum(times[1:]) < budget:
        start = time.perf_counter()
        x = solve(a, b)
        cupy.cuda.runtime.deviceSynchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:]), torch.from_dlpack(x)


def backward_error(a, x, b):
    """The worst member's |b - a x| / (|a| |x|) in the infinity norm, in units of n times epsilon."""

    def norm(matrix):
        return torch.linalg.matrix_norm(matrix, torch.inf)

    worst = (norm(b - a @ x) / (norm(a) * norm(x))).max()
    return float(worst) / (a.shape[-1] * torch.finfo(a.dtype).eps)


def main():
    options = parse_options()
    # A large stack of random matrices has some that are nearly singular.
    warnings.simplefilter("ignore", gabbro.LinAlgWarning)
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}")
    print("size dtype order | gabbro_ms torch_ms ratio | gabbro_ms cupy_ms ratio | gabbro_error")
    all_right = True
    for shape, dtype in itertools.product(options.sizes, options.dtypes.split(",")):
        values = torch.randn(shape, dtype=getattr(torch, dtype), device="cuda")
        b = torch.randn(*shape[:-1], options.sides, dtype=values.dtype, device="cuda")
        for order, a in ("C", values), ("F", values.mT):
            cells, errors = [], []
            for peer, arrays in (
                (torch.linalg.solve, (a, b)),
                (cupy.linalg.solve, map(cupy.from_dlpack, (a, b))),
            ):
                arrays = tuple(arrays)
                own, own_x = median_ms(gabbro.solve, *arrays, options.budget)
                other, other_x = median_ms(peer, *arrays, options.budget)
                errors += [backward_error(a, own_x, b), backward_error(a, other_x, b)]
                cells.append(f"{own:.4g} {other:.4g} {other / own:.2f}")
            right = all(error < 2 for error in errors)
            all_right &= right
            label = f"{'x'.join(map(str, shape[:-1]))} {dtype} {order}"
            print(label, *cells, f"{max(errors[::2]):.0e}{'' if right else f' WRONG {errors}'}", sep=" | ")
        cupy.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
