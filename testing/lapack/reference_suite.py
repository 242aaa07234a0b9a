"""Runs reference LAPACK's test programs with the library preloaded and serving calls of every size.

The programs exit with 0 whatever they find, so this counts their verdicts. It then checks in the log that
only workspace queries, and calls that LAPACK itself rejected, were forwarded.
"""

import argparse
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from call_log import take_entries

# A path's matrix types, its verdicts (routines and drivers, each with its error exits), and what it must reach.
PATHS = {
    "LS": (6, 2, "gels"),
    "QR": (8, 2, "geqrf orgqr ormqr"),
    "LQ": (8, 2, "gelqf orglq ormlq"),
    "GE": (11, 4, "getrf getrs gesv getri"),
    "PO": (9, 4, "potrf potrs posv potri"),
}
MIXED = {"ds": "dsgesv dsposv", "zc": "zcgesv zcposv"}


def values(numbers: str) -> list[str]:
    return [str(len(numbers.split(","))), numbers.replace(",", " ")]


def plan(options: argparse.Namespace, precision: str, path: str) -> tuple[list[str], int, list[str]]:
    """The program's input, the number of its verdicts, and the routines that must be served."""
    if precision in MIXED:
        lines = [*values(options.mixed_sizes), *values(options.nrhs), "30.0", "T", "T"]
        return (
            lines + [f"{precision[0].upper()}{p} {PATHS[p][0]}" for p in ("GE", "PO")],
            4,
            MIXED[precision].split(),
        )
    types, verdicts, routines = PATHS[path]
    # One block size is enough: it is that of LAPACK's own routines.
    lines = [
        *2 * values(options.sizes),
        *values(options.nrhs),
        "1",
        "3",
        "0",
        "1",
        "50",
        "30.0",
        "T",
        "T",
        "T",
    ]
    if precision in "cz":
        routines = routines.replace(" or", " un")
    return (
        [*lines, f"{precision.upper()}{path} {types}"],
        verdicts,
        [precision + name for name in routines.split()],
    )


def run(options: argparse.Namespace, precision: str, path: str) -> Counter[str]:
    lines, verdicts, routines = plan(options, precision, path)
    with tempfile.NamedTemporaryFile() as log:
        environment = os.environ | {
            "LD_PRELOAD": str(options.library.resolve()),
            # The reference LAPACK lies beside its programs.
            "LD_LIBRARY_PATH": ":".join(filter(None, [str(options.programs), os.getenv("LD_LIBRARY_PATH")])),
            "GABBRO_BACKEND": options.backend,
            "GABBRO_MIN_SIZE": "0",
            "GABBRO_BLOCK_SIZE": options.block_size,
            "GABBRO_LOG": "1",
            "GABBRO_LOG_FILE": log.name,
            "OPENBLAS_NUM_THREADS": "1",
        }
        done = subprocess.run(
            options.programs / f"xlintst{precision}",
            input="\n".join(["Gabbro", *lines, ""]),
            env=environment,
            text=True,
            check=False,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        entries = take_entries(log.name)

    output = done.stdout
    counts = Counter(entry.route for entry in entries)
    counts["verdicts"] = len(re.findall(r"passed the (?:threshold|tests of the error exits)", output))
    counts["tests"] = sum(map(int, re.findall(r"passed the threshold \(\s*(\d+) tests run", output)))
    served = {entry.symbol for entry in entries if entry.route == "served"}
    faults = [f"{name} was never served" for name in routines if name + "_" not in served]
    faults += {
        f"{symbol}: {route}, info = {info}"
        for symbol, route, info in entries
        if not (route in ("served", "query") or (route == "invalid" and info < 0))
    }
    if done.returncode != 0 or counts["verdicts"] != verdicts or re.search(r"\*\*\*|failed|gabbro:", output):
        faults.append(
            f"{counts['verdicts']} of {verdicts} verdicts passed; status {done.returncode}\n{output[:4000]}"
        )
    counts["faults"] = len(faults)
    sys.stdout.write("\n".join([f"xlintst{precision} {path}: {summary(counts)}", *faults, ""]))
    sys.stdout.flush()
    return counts


def summary(counts: Counter[str]) -> str:
    return (
        f"{counts['verdicts']} verdicts passed, {counts['tests']} tests, {counts['faults']} faults; "
        f"{counts['served']} calls served, {counts['query']} queries and {counts['invalid']} invalid calls forwarded"
    )


def main() -> int:
    debian = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "lapack")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libgabbro_lapack.so")
    parser.add_argument("--programs", type=Path, default=debian, help="the folder with xlintstd and its kin")
    parser.add_argument("--backend", default="host")
    parser.add_argument("--block-size", default="4", help="empty for the tuned ones")
    # The defaults are those of LAPACK's own input files.
    parser.add_argument("--sizes", default="0,1,2,3,5,10,50")
    parser.add_argument("--mixed-sizes", default="0,1,2,13,17,45,78,91,101,120,132")
    parser.add_argument("--nrhs", default="1,2,15")
    parser.add_argument("--paths", nargs="+", choices=[*PATHS, "mixed"], default=[*PATHS, "mixed"])
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    runs = [(precision, path) for path in options.paths for precision in ("zcds" if path in PATHS else MIXED)]
    with ThreadPoolExecutor(options.jobs) as pool:
        total = sum(pool.map(lambda each: run(options, *each), runs), Counter[str]())
    print("In all:", summary(total))
    return int(total["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main())
