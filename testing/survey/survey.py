#!/usr/bin/env python3
"""Times each family of routines through each interface beside its fastest peer, and checks every result.

A row is its part, interface, routine and size. SLOW marks one that takes over 10% longer than its peer, or
that grows faster than its job. The exit status is 1 if one of Gabbro's results is wrong, or a peer's only at times.
"""

import argparse
import collections
import functools
import importlib
import importlib.util
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import libraries
import measure
from measure import Outcome, in_child
from problems import Problem, Size, make_problem
from rows import CHIEF, Contender, Row, native_rows, python_rows

Job = tuple[Contender, str, Size]
Method = Callable[[Contender, Problem, Size], Outcome]

# One sample can be this far off, so a row is close unless Gabbro leads by more.
CLOSE = {"steady": 1.5, "early": 1.5, "first": 2}
SLOW_ABOVE = 1.1
# Noise could decide a row that is within this factor of the limit, on either side, so it takes more rounds.
DOUBT = 1.08
MOST_ROUNDS = 4

problem_for = functools.lru_cache(maxsize=1)(make_problem)
verdicts: collections.Counter[str] = collections.Counter()


def title(part: str, row: Row) -> str:
    return f"{part} {row.door} {row.routine} {row.size}"


def report(part: str, row: Row, figures: str, is_slow: bool, fault: str) -> None:
    verdict = "FAILED" if fault else "SLOW" if is_slow else "ok"
    verdicts[verdict] += 1
    print(
        f"{part:6} {row.door:14} {row.routine:6} {row.size!s:>8} {figures} {verdict} {fault}".rstrip(),
        flush=True,
    )


def by(method: Method) -> Callable[[Job], Outcome]:
    return lambda job: method(job[0], problem_for(job[1], job[2]), job[2])


def in_new_processes(method: Method, jobs: list[Job]) -> Iterator[Outcome]:
    return (outcome for job in jobs for outcome in in_child(by(method), [job], False))


def steady_calls(jobs: list[Job]) -> Iterator[Outcome]:
    return in_child(by(measure.steady), jobs, True)


SAMPLERS: dict[str, Callable[[list[Job]], Iterator[Outcome]]] = {
    "steady": steady_calls,
    "early": functools.partial(
        in_new_processes, functools.partial(measure.steady, wait=measure.SPIN_SECONDS)
    ),
    "first": functools.partial(in_new_processes, measure.first_call),
}


def report_pair(part: str, row: Row, ours: Outcome, peer: Outcome, name: str) -> None:
    speed = peer.seconds / ours.seconds
    figures = f"{1e3 * ours.seconds:10.4f} {1e3 * peer.seconds:10.4f} {speed:7.2f}x {name:20}"
    report(part, row, figures, ours.seconds > SLOW_ABOVE * peer.seconds, ours.fault or peer.fault)


def compare_in_turns(part: str, pairs: list[tuple[Row, Contender]]) -> None:
    """A CPU's speed can change by half from one second to the next, so the two sides of a close row alternate."""

    def turns(peer: Contender) -> int:
        return 7 if part != "steady" and peer.on_cpu else 3

    def summary(samples: list[Outcome]) -> Outcome:
        typical = sorted(samples)[len(samples) // 2 if part == "first" else 0]
        return next((sample for sample in samples if sample.fault), typical)

    taken = collections.defaultdict[Row, list[Outcome]](list)
    for rounds_left in reversed(range(MOST_ROUNDS)):
        jobs = [(one, row.routine, row.size) for row, peer in pairs for one in (row.ours, peer) * turns(peer)]
        outcomes = iter(list(SAMPLERS[part](jobs)))
        doubtful = []
        for row, peer in pairs:
            taken[row] += itertools.islice(outcomes, 2 * turns(peer))
            ours, theirs = summary(taken[row][::2]), summary(taken[row][1::2])
            if rounds_left and 1 / DOUBT < ours.seconds / (SLOW_ABOVE * theirs.seconds) < DOUBT:
                doubtful.append((row, peer))
            else:
                report_pair(part, row, ours, theirs, peer.name)
        pairs = doubtful


def compare(part: str, rows: list[Row]) -> None:
    """Rows share the times of a peer that they have in common."""
    jobs = list(dict.fromkeys((one, row.routine, row.size) for row in rows for one in (row.ours, *row.peers)))
    arriving, known = zip(jobs, SAMPLERS[part](jobs), strict=True), dict[Job, Outcome]()
    close = []
    for row in rows:
        while any((one, row.routine, row.size) not in known for one in (row.ours, *row.peers)):
            job, known[job] = next(arriving)
            if known[job].fault and job[0] != row.ours:
                print(f"% {job[0].name} is left out of {row.routine} {row.size}: {known[job].fault}")
        ours = known[row.ours, row.routine, row.size]
        peers = {peer: known[peer, row.routine, row.size] for peer in row.peers}
        fastest = min((peer for peer in peers if not peers[peer].fault), key=peers.__getitem__, default=None)
        if fastest and not ours.fault and peers[fastest].seconds < CLOSE[part] * ours.seconds:
            close.append((row, fastest))
        else:
            report_pair(
                part, row, ours, peers[fastest] if fastest else Outcome(), fastest.name if fastest else "none"
            )
    collections.deque(arriving)  # Ends the child.
    compare_in_turns(part, close)


def grow(rows: list[Row]) -> None:
    """Ten times the order is 1000 times the arithmetic and 100 times the data."""

    def tenfold(size: Size) -> Size:
        return Size(size.order, 10 * size.members) if size.members else Size(10 * size.order)

    jobs = [(row.ours, row.routine, row.size) for row in rows]
    jobs += [(row.ours, row.routine, tenfold(row.size)) for row in rows]
    outcomes = list(in_child(by(measure.with_memory), jobs, True))
    for row, usual, large in zip(rows, outcomes, outcomes[len(rows) :], strict=False):
        work, data = (10, 10) if row.size.members else (1000, 100)
        megabytes = 8e-6 * max(row.size.members, 1) * row.size.order**2
        is_slow = large.seconds > SLOW_ABOVE * work * usual.seconds
        is_slow |= large.megabytes > SLOW_ABOVE * data * max(usual.megabytes, megabytes)
        figures = f"{1e3 * usual.seconds:.3f} to {1e3 * large.seconds:.3f} ms, "
        figures += (
            f"{usual.megabytes:.0f} to {large.megabytes:.0f} MB beside {data * megabytes:.0f} MB of data"
        )
        report("growth", row, figures, is_slow, usual.fault or large.fault)


def has_first_call(row: Row, sizes: list[Size]) -> bool:
    """Starting a GPU takes a second, so this takes LU at each size and the other families at the middle one."""
    if row.door.startswith("Fortran") or row.door == "grid":
        return row.routine == "gesv" and row.size == sizes[1]
    if row.routine == "gesv" and not row.size.members:
        return row.size == sizes[1] or row.door != "Python/device"
    return (
        row.routine in CHIEF and row.size in sizes[1::3] and not (row.size.members and "Python" in row.door)
    )


def without_slow_starters(row: Row) -> Row:
    """CuPy compiles kernels, cuSOLVER's interfaces share a handle, and a small job is over before CUDA starts."""
    on_cpu = tuple(peer for peer in row.peers if peer.on_cpu)
    peers = on_cpu if on_cpu and row.size.order < 2000 else row.peers[:1] + on_cpu
    return Row(row.door, row.routine, row.size, row.ours, peers)


def early_rows(rows: list[Row]) -> Iterator[Row]:
    """Calls that are repeated before the GPU has started, beside those that never start it."""
    for row in rows:
        on_cpu = tuple(peer for peer in row.peers if peer.on_cpu)
        if row.door == "C/host" and row.routine in ("getrf", "potrf") and on_cpu:
            yield Row(row.door, row.routine, row.size, row.ours, on_cpu)


def main() -> int:
    def sizes_of(text: str) -> list[Size]:
        return [Size(*map(int, reversed(size.split("x")))) for size in text.split(",")]

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("rows", nargs="*", default=[""], help="patterns, such as 'steady C/host .* 37$'")
    parser.add_argument(
        "--sizes",
        type=sizes_of,
        default="37,1237,7507,11x5,1237x19,9001x31",
        help="three orders, and three batches as COUNTxN",
    )
    options = parser.parse_intermixed_args()
    libraries.folder = options.build.resolve()
    sizes: list[Size] = options.sizes
    has_mpi = (libraries.folder / "src/libgabbro_mp.so").exists()

    def chosen(part: str, rows: Iterable[Row]) -> list[Row]:
        return [row for row in rows if any(re.search(text, title(part, row)) for text in options.rows)]

    def survey(rows: list[Row]) -> None:
        compare("steady", chosen("steady", rows))
        firsts = (without_slow_starters(row) for row in rows if has_first_call(row, sizes))
        compare("first", chosen("first", firsts))

    print("% part interface routine size, Gabbro's ms, the peer's ms, speed, peer", flush=True)
    rows = [row for size in sizes for row in native_rows(size, has_mpi)]
    survey(rows)
    compare("early", chosen("early", early_rows(rows)))
    usual = (row for row in rows if row.size in sizes[1::3] and row.door in ("C/device", "C/host"))
    grow(chosen("growth", (row for row in usual if row.routine in CHIEF)))
    if importlib.util.find_spec("gabbro"):
        rows = [row for size in sizes for row in python_rows(size)]
        # Imported once for all the children. Neither starts CUDA.
        for module in ("scipy.linalg", "torch") if chosen("steady", rows) + chosen("first", rows) else ():
            if importlib.util.find_spec(module):
                importlib.import_module(module)
        survey(rows)
    else:
        print("% the Python package is not installed")
    print("%", ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return 1 if verdicts["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
