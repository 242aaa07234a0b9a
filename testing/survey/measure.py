"""Times one contender and checks its result, in a child process that may fail."""

import ctypes
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import libraries
from problems import Problem, Size
from rows import Contender, Trial

TOLERANCE = 30
# For the first five timed calls, and for all.
PATIENT_SECONDS = 0.08
BUDGET_SECONDS = 0.02
HANG_SECONDS = 30
# OpenBLAS's threads spin for 2^28 cycles after they start, and after a call.
SPIN_SECONDS = 0.15

Job = TypeVar("Job")


class Outcome(NamedTuple):
    seconds: float = float("inf")
    fault: str = ""
    megabytes: float = 0


def timed(*steps: Callable[[], None]) -> float:
    start = time.perf_counter()
    for step in steps:
        step()
    return time.perf_counter() - start


def checked(problem: Problem, trial: Trial, seconds: float, megabytes: float = 0) -> Outcome:
    error = problem.error(trial.results())
    return Outcome(seconds, "", megabytes) if error < TOLERANCE else Outcome(fault=f"error {error:.1e} n eps")


def first_call(contender: Contender, problem: Problem, size: Size) -> Outcome:
    trial = contender.bind(problem, size)
    trial.restore()
    time.sleep(SPIN_SECONDS)  # Or the library that loads soonest would find its threads still awake.
    return checked(problem, trial, timed(trial.prepare, trial.run))


def steady(contender: Contender, problem: Problem, size: Size, wait: float = 0) -> Outcome:
    """The best time after one call that is not timed."""
    trial = contender.bind(problem, size)
    trial.prepare()
    time.sleep(wait)
    times: list[float] = []
    while len(times) < 300 and sum(times[1:]) < (PATIENT_SECONDS if len(times) < 6 else BUDGET_SECONDS):
        trial.restore()
        times.append(timed(trial.run))
    if contender.on_cpu and times[-1] > 1e-4:
        time.sleep(SPIN_SECONDS)
    return checked(problem, trial, min(times[1:]))


def with_memory(contender: Contender, problem: Problem, size: Size) -> Outcome:
    """A call's time, and what it adds on the host at its peak and to the emptied pools of the device."""
    gabbro = libraries.load("gabbro")

    def device_bytes() -> int:
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        gabbro.magma_mem_info(ctypes.byref(free), ctypes.byref(total))
        return total.value - free.value if libraries.HAS_GPU else 0

    def host_peak() -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    trial = contender.bind(problem, size)
    trial.prepare()
    trial.restore()
    gabbro.magma_init()
    gabbro.magma_finalize()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = device_bytes() + host_peak()
    trial.run()
    megabytes = (device_bytes() + host_peak() - before) / 1e6
    trial.restore()
    return checked(problem, trial, timed(trial.run), megabytes)


def in_child(work: Callable[[Job], Outcome], jobs: Sequence[Job], start_gpu: bool) -> Iterator[Outcome]:
    """One outcome for each job. A child that crashes, hangs or raises is replaced for the jobs after it."""
    context = multiprocessing.get_context("fork")
    done = 0
    while done < len(jobs):
        receiver, sender = context.Pipe(duplex=False)

        def serve(rest: Sequence[Job] = jobs[done:], send: Callable[[Outcome], None] = sender.send) -> None:
            if start_gpu and libraries.HAS_GPU:
                os.environ["GABBRO_BACKEND"] = "cuda"
            try:
                for job in rest:
                    send(work(job))
            except Exception as error:  # noqa: BLE001 (whatever it is, it belongs in that row)
                send(Outcome(fault=f"{type(error).__name__}: {error}"[:200]))

        child = context.Process(target=serve)
        child.start()
        sender.close()
        before = done
        try:
            while done < len(jobs) and receiver.poll(HANG_SECONDS):
                outcome = receiver.recv()
                done += 1
                yield outcome
            lost = done < len(jobs)
        except EOFError:
            lost = done == before or not outcome.fault
        finally:
            child.kill()
            child.join()
        if lost:
            done += 1
            yield Outcome(fault=f"the process ended or hung, with status {child.exitcode}")
