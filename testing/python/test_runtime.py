"""Threads, processes, memory, streams and refinement."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from problems import assert_solves, random, well_conditioned

import gabbro

needs_gpu = pytest.mark.skipif(gabbro.backend() != "cuda", reason="there is no GPU")


def output_of(program, **settings):
    """Settings are read at start-up, so they need a process of their own."""
    command = [sys.executable, "-c", f"import os, gabbro, numpy as np\n{program}"]
    return subprocess.run(
        command, check=False, env=os.environ | settings, capture_output=True, text=True, timeout=60
    )


def test_threads_solve_at_once(xp):
    systems = [(well_conditioned((n, n)), random((n,))) for n in range(60, 140, 5)]
    with ThreadPoolExecutor(4) as pool:
        solutions = pool.map(lambda system: gabbro.solve(*map(xp.put, system)), systems)
    for x, system in zip(solutions, systems, strict=True):
        assert_solves(xp.get(x), *system)


def test_the_gil_is_released():
    a, b = well_conditioned((400, 400)), random((400,))
    steps = []
    go = threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), steps.append("other")))
    gabbro.solve(a, b)
    interval = sys.getswitchinterval()
    # The other thread can then run only when this one lets it.
    sys.setswitchinterval(100)
    try:
        other.start()
        go.set()
        for _ in range(1000):
            if not steps:
                gabbro.solve(a, b)
        steps.append("this")
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert steps == ["other", "this"]


def test_a_forked_child_gets_an_error():
    result = output_of("gabbro.inv([[1]])\nif os.fork() == 0: gabbro.inv([[1]])\nos.wait()")
    assert "RuntimeError: gabbro cannot be used in a child" in result.stderr


def test_a_bad_setting_is_named():
    assert "RuntimeError: GABBRO_BACKEND" in output_of("gabbro.inv([[1]])", GABBRO_BACKEND="abacus").stderr


def test_small_and_early_calls_leave_the_gpu_alone():
    program = """
for n in 3, 300:
    a = np.eye(n)
    gabbro.solve(a, a), gabbro.inv(a), gabbro.qr(a), gabbro.lstsq(a, a)
    gabbro.lu_solve(gabbro.lu_factor(a), a), gabbro.cho_solve(gabbro.cho_factor(a), a)
gabbro.eigh(a[:3, :3]), gabbro.svd(a[:3, :3])
gabbro.backend(), gabbro.inv(a)
"""
    *early, late = output_of(
        program, GABBRO_LOG="1", GABBRO_BACKEND="", GABBRO_MIN_SIZE=""
    ).stderr.splitlines()
    assert len(early) == 18 and all("backend=none path=cpu" in line for line in early)
    assert "path=stack" in late


def test_a_stack_goes_in_groups_within_the_memory_limit():
    program = """
a = np.eye(8) * np.arange(1, 1001)[:, None, None]
print(np.allclose(gabbro.solve(a, np.ones(8)), 1 / a.diagonal(0, 1, 2), rtol=1e-15))
a[900] = 0
for system in a, np.eye(400):
    try:
        gabbro.inv(system)
    except (MemoryError, gabbro.LinAlgError) as error:
        print(type(error).__name__, error)
"""
    right, singular, too_large = output_of(
        program, GABBRO_MEMORY_LIMIT="1200K", GABBRO_MIN_SIZE="0"
    ).stdout.splitlines()
    assert right == "True"
    assert "matrix [900] of the stack" in singular
    assert too_large.startswith("MemoryError") and "GABBRO_MEMORY_LIMIT" in too_large


def test_calls_go_on_after_memory_is_released():
    a, b = well_conditioned((70, 70)), random((70,))
    gabbro.solve(a, b)
    gabbro.release_memory()
    assert_solves(gabbro.solve(a, b), a, b)


@needs_gpu
def test_a_solve_follows_pytorchs_stream():
    torch = pytest.importorskip("torch")
    a, b = well_conditioned((200, 200)), random((200,))
    ready, sides = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
    gabbro.solve(ready, sides)
    for stream in torch.cuda.default_stream(), torch.cuda.Stream():
        late = torch.zeros_like(ready)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(200_000_000)
            late.copy_(ready)
            assert_solves(gabbro.solve(late, sides).cpu().numpy(), a, b)


@needs_gpu
def test_a_solve_follows_cupys_stream():
    cupy = pytest.importorskip("cupy")
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 200000000;) {} }',
        "spin",
    )
    a, b = well_conditioned((200, 200)), random((200,))
    ready, sides = cupy.asarray(a), cupy.asarray(b)
    gabbro.solve(ready, sides)
    for stream in cupy.cuda.Stream.null, cupy.cuda.Stream.ptds, cupy.cuda.Stream(non_blocking=True):
        late = cupy.zeros_like(ready)
        cupy.cuda.Device().synchronize()
        with stream:
            spin((1,), (1,), ())
            late[...] = ready
            assert_solves(gabbro.solve(late, sides).get(), a, b)


@needs_gpu
def test_gpu_arrays_are_refused_by_the_host_back_end():
    pytest.importorskip("cupy")
    result = output_of("import cupy\ngabbro.inv(cupy.asarray([[1.0]]))", GABBRO_BACKEND="host")
    assert "RuntimeError: an array is on a GPU" in result.stderr


def test_what_pytorch_keeps_beside_the_data():
    torch = pytest.importorskip("torch")
    a, b = well_conditioned((4, 4), "complex128"), random((4,), "complex128")
    assert_solves(gabbro.solve(torch.from_numpy(a).conj(), b).numpy(), a.conj(), b)
    learnt = torch.from_numpy(a).requires_grad_()
    with pytest.raises(ValueError, match="gradients"):
        gabbro.solve(learnt, b)
    with torch.no_grad():
        assert_solves(gabbro.solve(learnt, b).numpy(), a, b)


@needs_gpu
@pytest.mark.parametrize("assume_a", ["gen", "pos"])
def test_refined_solves(assume_a):
    torch = pytest.importorskip("torch")
    for dtype, n in (torch.float64, 9001), (torch.complex128, 5001):
        a = torch.randn(n, n, dtype=dtype, device="cuda")
        if assume_a == "pos":
            a = a + a.mH + n * torch.eye(n, device="cuda")
        b = torch.randn(n, dtype=dtype, device="cuda")
        for given in a, a.mT.contiguous().mT:
            x = gabbro.solve(given, b, assume_a=assume_a)
            # The stopping rule.
            assert ((b - a @ x).abs() <= 2 * n**0.5 * 2**-53 * (a.abs() @ x.abs())).all()
        a[-1, -1] = torch.nan
        with pytest.raises(ValueError, match="infs or NaNs"):
            gabbro.solve(a, b, assume_a=assume_a)
