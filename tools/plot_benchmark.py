#!/usr/bin/env python3
"""Turns gabbro_benchmark's CSV into a plot and a Markdown table."""

from __future__ import annotations

import argparse
import csv
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

COLOURS = {"s": "tab:green", "d": "tab:blue", "c": "tab:orange", "z": "tab:red"}
LINE_STYLES = ["-", "--", ":"]
PANELS_ACROSS = 3


@dataclass(frozen=True)
class Row:
    routine: str
    option: str
    mode: str
    m: int
    n: int
    nrhs: int | None
    ms: float
    tflops: float
    peer_ms: float | None
    ratio: float | None
    ceiling_fraction: float | None
    status: str

    @staticmethod
    def parse(fields: dict[str, str]) -> Row:
        def optional(name: str) -> float | None:
            return float(fields[name]) if fields[name] else None

        return Row(
            routine=fields["routine"],
            option=fields["option"],
            mode=fields["mode"],
            m=int(fields["m"]),
            n=int(fields["n"]),
            nrhs=int(fields["nrhs"]) if fields["nrhs"] else None,
            ms=float(fields["ms"]),
            tflops=float(fields["tflops"]),
            peer_ms=optional("peer_ms"),
            ratio=optional("ratio"),
            ceiling_fraction=optional("ceiling_fraction"),
            status=fields["status"],
        )

    def panel(self) -> str:
        """The title of the plot that shows this row."""
        if self.nrhs is None:
            return f"{self.routine[1:]} {self.option}".strip()
        return f"{self.routine[1:]}, nrhs = {'n' if self.nrhs == self.n else self.nrhs}"

    def variant(self) -> str:
        """What tells this row's line from the others of its panel and precision."""
        return self.mode if self.nrhs is None else self.option


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, restval="")
        try:
            rows = [Row.parse(fields) for fields in reader]
        except KeyError as error:
            raise ValueError(
                f"{path}: no column {error}; expected gabbro_benchmark's comma-separated file"
            ) from error
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}:{reader.line_num}: {error}") from error
    if not rows:
        raise ValueError(f"{path}: there are no rows")
    return rows


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def draw_panel(axes: Axes, title: str, rows: list[Row]) -> None:
    has_peer = all(row.ratio is not None for row in rows)
    for index, (variant, variant_rows) in enumerate(grouped(rows, Row.variant).items()):
        for precision, line in grouped(variant_rows, lambda row: row.routine[0]).items():
            points = sorted((row.n, (row.ratio or 0) if has_peer else row.tflops) for row in line)
            style = LINE_STYLES[index % len(LINE_STYLES)]
            sizes, speeds = zip(*points, strict=True)
            axes.plot(
                sizes, speeds, style, marker=".", color=COLOURS[precision], label=f"{precision} {variant}"
            )
    if has_peer:
        axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(title=title, xlabel="n", ylabel="speed relative to cuSOLVER" if has_peer else "TFLOP/s")
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="x-small", ncol=3)


def plot(rows: list[Row], path: Path) -> bool:
    """Plots the square problems that passed their check; False if there is none."""
    panels = grouped((row for row in rows if row.m == row.n and row.status == "ok"), Row.panel)
    if not panels:
        return False
    across = min(len(panels), PANELS_ACROSS)
    down = math.ceil(len(panels) / across)
    figure = Figure(figsize=(5 * across, 3.4 * down), constrained_layout=True)
    for index, (title, panel_rows) in enumerate(panels.items(), start=1):
        draw_panel(figure.add_subplot(down, across, index), title, panel_rows)
    figure.savefig(path, dpi=90)
    return True


def table(rows: list[Row]) -> str:
    """One line a row; the ratio is bold where cuSOLVER is faster."""

    def cell(value: float | None, spec: str) -> str:
        return "" if value is None else format(value, spec)

    lines = [
        "| Routine | Mode | Size | nrhs | ms | TFLOP/s | cuSOLVER ms | Ratio | Of ceiling | Check |",
        "|---|---|--:|--:|--:|--:|--:|--:|--:|---|",
    ]
    for row in rows:
        ratio = cell(row.ratio, ".2f")
        cells = [
            f"{row.routine} {row.option}".strip(),
            row.mode,
            str(row.n) if row.m == row.n else f"{row.m} x {row.n}",
            cell(row.nrhs, "d"),
            cell(row.ms, ".3f"),
            cell(row.tflops, ".3f"),
            cell(row.peer_ms, ".3f"),
            f"**{ratio}**" if row.ratio is not None and row.ratio < 1 else ratio,
            cell(row.ceiling_fraction, ".0%"),
            row.status,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="the file that gabbro_benchmark --csv wrote")
    parser.add_argument("--plot", type=Path, help="the plot's file (the CSV's name with .png)")
    parser.add_argument("--table", type=Path, help="the table's file (the CSV's name with .md)")
    options = parser.parse_args()
    try:
        rows = read_rows(options.csv)
        table_path = options.table or options.csv.with_suffix(".md")
        table_path.write_text(table(rows), encoding="utf-8")
        print(f"wrote {table_path}")
        plot_path = options.plot or options.csv.with_suffix(".png")
        print(
            f"wrote {plot_path}" if plot(rows, plot_path) else "no square problem passed, so there is no plot"
        )
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
