# Each routine takes a setting, its inputs, its results and its options. The setting is the precision,
# check_finite, the device and the stream. Each array is a DLPack capsule or an object that gives one.
# The outcome is LAPACK's info, the member that it or rcond is about, and rcond.
from typing import Protocol

class _Routine(Protocol):
    def __call__(
        self, setting: tuple[int, bool, int, int], /, *arguments: object
    ) -> tuple[int, int, float]: ...

version: str
largest_eigh: int
most_svd_entries: int
solve: _Routine
inv: _Routine
lu_factor: _Routine
lu_solve: _Routine
cho_factor: _Routine
cho_solve: _Routine
qr: _Routine
lstsq: _Routine
eigh: _Routine
svd: _Routine

def backend() -> str: ...
def release_memory() -> None: ...
