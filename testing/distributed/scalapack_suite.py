"""Runs ScaLAPACK's own test programs with libgabbro_mp.so preloaded. They exit 0 even when they fail."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ON_RANKS = Path(__file__).resolve().parents[2] / "tools" / "on_ranks.sh"
PROGRAMS = {"lu": "LU", "llt": "LLT", "qr": "QR", "ls": "LS", "trd": "TRD"}
CALL = re.compile(r"^gabbro: (\w+) size=\S+ path=(\w+)(?: reason=(\S+))?", re.MULTILINE)
LEAST_SERVED = 0.9


def count(output: str, what: str) -> int:
    return sum(int(number) for number in re.findall(rf"(\d+) tests completed and {what}", output))


def run(program: Path, data: str, text: str, library: Path, backend: str) -> tuple[str, Counter[str]]:
    """Returns what the program printed, and how many calls took each path."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        log.touch()
        Path(folder, f"{data}.dat").write_text(text)
        settings = {"BACKEND": backend, "MIN_SIZE": 0, "BLOCK_SIZE": 6, "LOG": 1, "LOG_FILE": log}
        variables = [f"GABBRO_{name}={value}" for name, value in settings.items()]
        command = [str(ON_RANKS), "4", "env", f"LD_PRELOAD={library}", *variables, str(program)]
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True, timeout=120)
        return done.stdout, Counter(reason or path for _, path, reason in CALL.findall(log.read_text()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument(
        "--folder", type=Path, default=next(Path("/usr/lib").glob("*/scalapack/openmpi-tests"), None)
    )
    parser.add_argument("--backend", default="host")
    parser.add_argument("--precisions", default="sdcz")
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    arguments = parser.parse_args()

    failures = 0
    for precision in arguments.precisions:
        for stem in arguments.programs:
            text = (arguments.folder / f"{PROGRAMS[stem]}.dat").read_text()
            # The files test one triangle each, so half of the precisions take the other.
            if precision in "sz":
                text = re.sub(
                    r"^'([LU])'", lambda found: "'U'" if found[1] == "L" else "'L'", text, flags=re.MULTILINE
                )
            # ScaLAPACK 2.2.1's norm estimator can hang on 2 x 2 ranks, with or without this library.
            text = re.sub(r"^T(?=\s+\(T or F\))", "F", text, flags=re.MULTILINE)
            program = arguments.folder / f"x{precision}{stem}"
            output, paths = run(program, PROGRAMS[stem], text, arguments.library.resolve(), arguments.backend)
            passed, failed = count(output, "passed"), count(output, "failed")
            valid = paths.total() - paths["invalid"] - paths["query"]
            good = passed > 0 and failed == 0 and valid > 0 and paths["served"] >= LEAST_SERVED * valid
            print(f"{program.name}: {passed} passed, {failed} failed; calls {dict(paths)}", flush=True)
            if not good:
                print(output)
                failures += 1
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
