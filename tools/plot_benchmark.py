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
    matrix: str
    condition: float | None
    steps: float | None
    #: Milliseconds and steps of cuSOLVER's refinement, by the precision it starts from.
    refining_peers: dict[str, tuple[float | None, float | None]]

    @staticmethod
    def parse(fields: dict[str, str]) -> Row:
        def optional(name: str) -> float | None:
            return float(fields[name]) if fields.get(name) else None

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
            matrix=fields["matrix"] if fields["routine"].endswith("sv") else "",
            condition=optional("condition"),
            steps=optional("steps"),
            refining_peers={
                start: (optional(f"peer_{start}_ms"), optional(f"peer_{start}_steps"))
                for start in ("fp32", "fp16")
            },
        )

    def panel(self) -> str:
        """The title of the plot that shows this row."""
        if self.nrhs is None:
            return f"{self.routine[1:]} {self.option}".strip()
        if self.matrix:
            return f"{self.routine[1:]} {self.option} {self.system()}, nrhs = {self.nrhs}"
        return f"{self.routine[1:]}, nrhs = {'n' if self.nrhs == self.n else self.nrhs}"

    def variant(self) -> str:
        """What tells this row's line from the others of its panel and precision."""
        return self.mode if self.nrhs is None or self.matrix else self.option

    def system(self) -> str:
        """The kind of matrix in a whole solve."""
        return self.matrix if self.condition is None else f"{self.matrix} {self.condition:.0e}"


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


def condition_sweeps(rows: list[Row]) -> dict[str, list[Row]]:
    """The solves that were run at more than one condition number, by title."""
    groups = grouped(
        (row for row in rows if row.condition is not None and row.status == "ok"),
        lambda row: f"{row.routine} {row.option} {row.matrix}, n = {row.n}, nrhs = {row.nrhs}",
    )
    return {title: group for title, group in groups.items() if len({row.condition for row in group}) > 1}


def draw_sweep(times: Axes, steps: Axes, title: str, rows: list[Row]) -> None:
    """Where a solver fell back to FP64, its line of steps has a gap."""
    lines: dict[str, dict[float | None, tuple[float | None, float | None]]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: row.condition or 0):
        lines[f"Gabbro {row.mode}"][row.condition] = (row.ms, row.steps)
        if row.peer_ms is not None:
            lines["cuSOLVER, fastest"][row.condition] = (row.peer_ms, None)
            for start, result in row.refining_peers.items():
                lines[f"cuSOLVER from {start.upper()}"][row.condition] = result
    for column, (axes, label) in enumerate([(times, "ms"), (steps, "refinement steps")]):
        for name, points in lines.items():
            values = [result[column] for result in points.values()]
            shown = [math.nan if value is None or value < 0 else value for value in values]
            axes.semilogx(list(points), shown, "-" if "Gabbro" in name else "--", marker=".", label=name)
        axes.set(title=title, xlabel="condition number", ylabel=label, xlim=times.get_xlim())
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
    times.legend(fontsize="x-small")


def plot_sweeps(sweeps: dict[str, list[Row]], path: Path) -> None:
    figure = Figure(figsize=(11, 3.8 * len(sweeps)), constrained_layout=True)
    grid = figure.subplots(len(sweeps), 2, squeeze=False)
    for (times, steps), (title, rows) in zip(grid, sweeps.items(), strict=True):
        draw_sweep(times, steps, title, rows)
    figure.savefig(path, dpi=90)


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
            " ".join(f"{row.routine} {row.option} {row.system()}".split()),
            row.mode if row.steps is None else f"{row.mode}, {row.steps:.0f} steps",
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
        sweeps = condition_sweeps(rows)
        if sweeps:
            sweeps_path = plot_path.with_stem(f"{plot_path.stem}_condition")
            plot_sweeps(sweeps, sweeps_path)
            print(f"wrote {sweeps_path}")
        if plot([row for row in rows if not any(row in sweep for sweep in sweeps.values())], plot_path):
            print(f"wrote {plot_path}")
        elif not sweeps:
            print("no square problem passed, so there is no plot")
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
