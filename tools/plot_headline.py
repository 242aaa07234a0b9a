#!/usr/bin/env python3
"""Draws the README's plot, docs/headline.png, from the tables of docs/performance.md."""

import re
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from plot_benchmark import COLOURS

DOCS = Path(__file__).resolve().parents[1] / "docs"
SECTIONS = "LU", "Cholesky", "QR"
PRECISIONS = {"s": "single", "d": "double", "c": "single complex", "z": "double complex"}


def speeds(section: str, column: int) -> dict[int, float]:
    """By order, for the square matrices in one column of a section's table."""
    rows = re.findall(r"^\| (\d+) \|(.*)\|$", section, re.MULTILINE)
    cells = {int(order): re.search(r"\((.*)x\)", rest.split("|")[column]) for order, rest in rows}
    return {order: float(cell[1]) for order, cell in cells.items() if cell}


def main() -> None:
    sections = dict(part.split("\n", 1) for part in (DOCS / "performance.md").read_text().split("\n## "))
    figure = Figure(figsize=(11, 3.3), layout="constrained")
    panels = figure.subplots(1, len(SECTIONS), sharey=True)
    for title, axes in zip(SECTIONS, panels, strict=True):
        for column, (letter, name) in enumerate(PRECISIONS.items()):
            points = speeds(sections[title], column)
            axes.plot(list(points), list(points.values()), ".-", color=COLOURS[letter], label=name)
        axes.axhline(1, color="black", linewidth=1)
        axes.set(title=title, xlabel="n", xscale="log", xticks=[256, 1024, 4096, 16384], ylim=(0, 3.5))
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:.0f}"), minor_formatter=NullFormatter())
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("speed over cuSOLVER, on an H100")
    panels[0].legend(loc="lower left", ncol=2, fontsize="small")
    figure.savefig(DOCS / "headline.png", dpi=100)


if __name__ == "__main__":
    main()
