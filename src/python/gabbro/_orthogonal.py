"""QR and least squares."""

from typing import Literal, overload

from numpy.linalg import LinAlgError

from . import _core
from ._call import UNWANTED, Call, matrices, sides
from ._libraries import Array


@overload
def qr(
    a: Array,
    overwrite_a: bool = ...,
    lwork: int | None = ...,
    mode: Literal["full", "economic"] = ...,
    pivoting: Literal[False] = ...,
    check_finite: bool = ...,
) -> tuple[Array, Array]: ...
@overload
def qr(a: Array, *, mode: Literal["r"], check_finite: bool = ...) -> tuple[Array]: ...
@overload
def qr(a: Array, *, mode: Literal["raw"], check_finite: bool = ...) -> tuple[tuple[Array, Array], Array]: ...
def qr(
    a: Array,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Array, ...]:
    """Factors `a`, of shape (..., m, n), as `q @ r`. With k = min(m, n), `mode` chooses the results:

    "full": q (m, m) and r (m, n). "economic": q (m, k) and r (k, n). "r": a tuple of r (m, n) alone.
    "raw": LAPACK's reflectors with their scalars, and r (k, n).
    """
    if mode not in ("full", "economic", "r", "raw"):
        raise ValueError(f"mode must be 'full', 'economic', 'r' or 'raw', not {mode!r}")
    if pivoting:
        raise NotImplementedError("gabbro has no QR with column pivoting")
    a = matrices(a, "a", square=False)
    m, n = a.shape[-2:]
    inner = m if mode in ("full", "r") else min(m, n)
    call = Call(check_finite, a)
    q, q_target = UNWANTED if mode in ("r", "raw") else call.result(m, inner)
    r, r_target = call.result(inner, n)
    reflectors, reflectors_target = call.result(m, n) if mode == "raw" else UNWANTED
    tau, tau_target = call.result(inner) if mode == "raw" else UNWANTED
    _core.qr(call.setting, *call.inputs, q_target, r_target, reflectors_target, tau_target, inner)
    if mode == "raw":
        return (reflectors, tau), r
    return (r,) if mode == "r" else (q, r)


def lstsq(
    a: Array,
    b: Array,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> tuple[Array, Array, Array, None]:
    """The least `x` that minimises `|a @ x - b|`, for `a` of shape (..., m, n) and `b` (m,) or (..., m, k).

    Singular values up to `cond` times the largest count as zero. Returns `x`, the squared norms of the
    residuals, the rank, and None in place of the singular values. The norms are empty unless m > n. For a
    rank below n they are empty too, or in a stack NaN. One matrix's rank is an int.
    """
    if cond is not None and not 0 <= cond < 1:
        raise ValueError(f"cond must be at least 0 and below 1, not {cond!r}")
    a = matrices(a, "a", square=False)
    m, n = a.shape[-2:]
    b, is_vector = sides(b, a)
    call = Call(check_finite, a, b)
    rows, target = call.solutions(max(m, n), b, is_vector)
    rank, rank_target = call.result(dtype="int32")
    cutoff = -1.0 if cond is None else float(cond)
    info, member, _ = _core.lstsq(call.setting, *call.inputs, target, rank_target, cutoff)
    if info > 0:
        raise LinAlgError(f"the singular values of {call.name(member)} did not converge")

    if not call.leading:
        rank = int(rank)
    x, rest = (rows[..., :n], rows[..., n:]) if is_vector else (rows[..., :n, :], rows[..., n:, :])
    if m > n and (call.leading or rank == n):
        residues = (abs(rest) ** 2).sum(-1 if is_vector else -2)
    else:
        residues = call.result(0, dtype=call.real_dtype)[0]
    # A view would keep the residuals' memory alive.
    return x * 1 if m > n else x, residues, rank, None
