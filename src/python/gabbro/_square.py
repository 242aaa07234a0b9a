"""Solves, factorisations and inverses of square matrices."""

import warnings
from typing import Literal

from numpy.linalg import LinAlgError

from . import _core
from ._call import Call, adopt, matrices, sides, type_name
from ._libraries import Array

_GENERAL = (None, "gen", "general")
_POSITIVE = ("pos", "positive definite")


class LinAlgWarning(RuntimeWarning):
    """A matrix is singular, or singular to working precision."""


def _report(call: Call, outcome: tuple[int, int, float], *, positive: bool = False) -> None:
    info, member, rcond = outcome
    if info > 0 and positive:
        raise LinAlgError(f"{info}-th leading minor of {call.name(member)} is not positive definite")
    if info > 0:
        raise LinAlgError(f"Singular matrix: pivot {info} of {call.name(member)} is exactly zero")
    if rcond < 1:
        message = f"Ill-conditioned matrix: {call.name(member)} has rcond={rcond:.3g}"
        warnings.warn(f"{message}, so the result may not be accurate", LinAlgWarning, stacklevel=3)


def solve(
    a: Array,
    b: Array,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: Literal["gen", "general", "pos", "positive definite"] | None = None,
    transposed: bool = False,
) -> Array:
    """Solves `a @ x = b`, or with `transposed`, `a.T @ x = b`.

    `a` has shape (..., n, n), and `b` (n,) or (..., n, k). With `assume_a="pos"` only the upper triangle of
    `a` is used, or the `lower` one. Large double-precision systems are factored in low precision and refined
    to full accuracy, where that is faster. Raises LinAlgError if `a` is singular.
    """
    positive = assume_a in _POSITIVE
    if not positive and assume_a not in _GENERAL:
        raise ValueError(f"assume_a={assume_a!r} is not supported: it takes 'gen' or 'pos'")
    a = matrices(a, "a", square=True)
    b, is_vector = sides(b, a)
    call = Call(check_finite, a.swapaxes(-1, -2) if transposed else a, b)
    x, target = call.solutions(a.shape[-1], b, is_vector)
    outcome = _core.solve(call.setting, *call.inputs, target, positive, bool(lower) != bool(transposed))
    _report(call, outcome, positive=positive)
    return x


def inv(a: Array, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The inverse of `a`, of shape (..., n, n). Raises LinAlgError if it is singular."""
    a = matrices(a, "a", square=True)
    call = Call(check_finite, a)
    inverse, target = call.result(*a.shape[-2:])
    _report(call, _core.inv(call.setting, *call.inputs, target))
    return inverse


def lu_factor(a: Array, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """LU with partial pivoting of `a`, of shape (..., m, n). Warns if a pivot is exactly zero.

    Returns L and U in one array, without L's unit diagonal, and `piv`: row i was swapped with row `piv[i]`.
    """
    a = matrices(a, "a", square=False)
    call = Call(check_finite, a)
    lu, lu_target = call.result(*a.shape[-2:])
    piv, piv_target = call.result(min(a.shape[-2:]), dtype="int32")
    info, member, _ = _core.lu_factor(call.setting, *call.inputs, lu_target, piv_target)
    if info > 0:
        message = f"Diagonal number {info} of {call.name(member)} is exactly zero. Singular matrix."
        warnings.warn(message, LinAlgWarning, stacklevel=2)
    return lu, piv


def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: Literal[0, 1, 2] = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves `a @ x = b`, given `lu_factor(a)`. With `trans` 1 or 2, `a` is transposed or also conjugated."""
    if trans not in (0, 1, 2):
        raise ValueError(f"trans must be 0, 1 or 2, not {trans!r}")
    lu, piv = lu_and_piv
    lu, piv = matrices(lu, "lu", square=True), adopt(piv)
    if piv.ndim == 0 or piv.shape[-1] != lu.shape[-1] or "int" not in type_name(piv.dtype):
        raise ValueError(f"piv must hold {lu.shape[-1]} integers for each matrix")
    b, is_vector = sides(b, lu)
    call = Call(check_finite, lu, b, pivots=piv[..., None])
    x, target = call.solutions(lu.shape[-1], b, is_vector)
    _core.lu_solve(call.setting, *call.inputs, target, int(trans))
    return x


def cho_factor(
    a: Array, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """The Cholesky factor of `a`, of shape (..., n, n), and `lower`, for `cho_solve`.

    It uses and fills the upper triangle, or the `lower` one; the other keeps `a`'s entries. Raises
    LinAlgError if `a` is not positive definite.
    """
    a = matrices(a, "a", square=True)
    call = Call(check_finite, a)
    factor, target = call.result(*a.shape[-2:])
    _report(call, _core.cho_factor(call.setting, *call.inputs, target, bool(lower)), positive=True)
    return factor, bool(lower)


def cho_solve(
    c_and_lower: tuple[Array, bool], b: Array, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """Solves `a @ x = b`, given `cho_factor(a)`."""
    factor, lower = c_and_lower
    factor = matrices(factor, "c", square=True)
    b, is_vector = sides(b, factor)
    call = Call(check_finite, factor, b)
    x, target = call.solutions(factor.shape[-1], b, is_vector)
    _core.cho_solve(call.setting, *call.inputs, target, bool(lower))
    return x
