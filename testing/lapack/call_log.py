"""Reads the lines that libgabbro_lapack.so writes with GABBRO_LOG=1."""

import re
from pathlib import Path
from typing import NamedTuple

LINE = re.compile(r"^gabbro: (\w+_) size=\S+ path=(?:forwarded reason=)?(\S+) info=(-?\d+)$", re.MULTILINE)


class Entry(NamedTuple):
    symbol: str
    route: str
    """`served`, or why the call was forwarded."""
    info: int


def take_entries(log: Path | str) -> list[Entry]:
    """Empties the log, so that the next look sees only later calls."""
    with open(log, "a+") as file:
        file.seek(0)
        entries = [Entry(symbol, route, int(info)) for symbol, route, info in LINE.findall(file.read())]
        file.truncate(0)
    return entries
