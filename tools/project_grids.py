#!/usr/bin/env python3
"""Prints the model of docs/distributed.md: the rate of double-precision factorisations on a grid of H100s."""

import argparse
import math
from typing import NamedTuple

WIDTH = 512
GRIDS = (2, 4), (4, 4), (4, 8), (8, 8), (8, 16), (16, 16)
LOCAL_ORDER = 80000
LATENCY = 10e-6


class Routine(NamedTuple):
    flops: float
    """Times n^3."""
    rate: float
    """Measured on one rank."""
    panel_seconds: float
    """For each row of a panel, measured on one GPU."""
    has_root: bool
    column_words: float
    """What a rank sends or receives within its grid column, for each of its entries in a block row."""


ROUTINES = {
    "dgetrf": Routine(2 / 3, 43.5e12, 33.5e-9, True, 2),
    "dpotrf": Routine(1 / 3, 48.7e12, 11e-9, False, 0),
    "dgeqrf": Routine(4 / 3, 44.6e12, 61e-9, True, 2),
}


def step_seconds(routine: Routine, remaining: int, rows: int, cols: int, bandwidth: float) -> float:
    """The longest of three things that overlap: the update, the next panel, and all the rank's traffic."""
    whole_panel = remaining * WIDTH * 8 / bandwidth
    update = 3 * routine.flops * remaining**2 * WIDTH / (rows * cols * routine.rate)
    if routine.has_root:
        moves = whole_panel * (2 + 1 / rows) + LATENCY * (3 * rows * cols + cols)
        panel = moves + routine.panel_seconds * remaining
    else:
        moves = whole_panel * (1 / rows + 1 / cols) + LATENCY * (rows * cols + rows + cols)
        panel = moves + routine.panel_seconds * remaining / rows
    return max(update, panel, moves + routine.column_words * whole_panel / cols)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=50, help="a GPU's link, each second and way")
    bandwidth = parser.parse_args().gigabytes * 1e9
    print("| GPUs | n | " + " | ".join(f"`{name}`" for name in ROUTINES) + " |\n|---|--:|--:|--:|--:|")
    for rows, cols in GRIDS:
        n = int(round(LOCAL_ORDER * math.sqrt(rows * cols), -4))
        cells = []
        for routine in ROUTINES.values():
            seconds = sum(step_seconds(routine, left, rows, cols, bandwidth) for left in range(n, 0, -WIDTH))
            rate = routine.flops * n**3 / seconds
            cells.append(f"{rate / 1e12:.0f} ({rate / (rows * cols * routine.rate):.0%})")
        print(f"| {rows} x {cols} | {n} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
