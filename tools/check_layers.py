#!/usr/bin/env python3
"""Checks that each folder of the library includes only those below it, as docs/architecture.md lists them."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# From the bottom up. The folders of one layer must not include each other.
LAYERS = (
    "gabbro",
    "core",
    "runtime",
    "magmablas",
    "schedule triangular",
    "lu cholesky qr",
    "inverse out_of_core refine",
    "distributed stacks",
    "api",
    "fortran jit lapack mp python",
)
HEIGHTS = {name: height for height, layer in enumerate(LAYERS) for name in layer.split()}
SUFFIXES = ".h", ".hpp", ".cpp", ".cuh", ".cu"
INCLUDE = re.compile(r'^#include "(\w+)/', re.MULTILINE)


def main() -> int:
    faults = []
    folders = [ROOT / "include/gabbro", ROOT / "magmablas", *filter(Path.is_dir, (ROOT / "src").iterdir())]
    for folder in folders:
        if folder.name not in HEIGHTS:
            faults.append(f"{folder} has no place among the layers")
            continue
        for source in (path for path in folder.rglob("*") if path.suffix in SUFFIXES):
            for name in set(INCLUDE.findall(source.read_text())) - {folder.name}:
                is_inner = (source.parent / name).is_dir()
                if not is_inner and HEIGHTS.get(name, len(LAYERS)) >= HEIGHTS[folder.name]:
                    faults.append(f"{source} includes {name}/, which is not below {folder.name}/")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
