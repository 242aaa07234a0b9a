"""Eigenvalues and singular values of small matrices."""

from typing import Literal, overload

from numpy.linalg import LinAlgError

from . import _core
from ._call import Call, matrices
from ._libraries import Array


@overload
def eigh(
    a: Array,
    b: Array | None = ...,
    *,
    lower: bool = ...,
    eigvals_only: Literal[False] = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    type: Literal[1, 2, 3] = ...,
    check_finite: bool = ...,
) -> tuple[Array, Array]: ...
@overload
def eigh(
    a: Array,
    b: Array | None = ...,
    *,
    lower: bool = ...,
    eigvals_only: bool,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    type: Literal[1, 2, 3] = ...,
    check_finite: bool = ...,
) -> Array: ...
def eigh(
    a: Array,
    b: Array | None = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: Literal[1, 2, 3] = 1,
    check_finite: bool = True,
) -> Array:
    """The ascending eigenvalues `w` and the eigenvectors `v` of Hermitian `a`, of shape (..., n, n), n <= 64.

    With a positive definite `b`, `type` chooses the problem: 1 is `a @ v = w * b @ v`, 2 is
    `a @ b @ v = w * v`, and 3 is `b @ a @ v = w * v`. Only the `lower` triangles are used, or the upper ones.
    """
    if type not in (1, 2, 3):
        raise ValueError(f"type must be 1, 2 or 3, not {type!r}")
    a = matrices(a, "a", square=True)
    n = a.shape[-1]
    if n > _core.largest_eigh:
        raise ValueError(f"eigh takes matrices up to order {_core.largest_eigh}, not {n}")
    if b is not None and (b := matrices(b, "b", square=True)).shape[-1] != n:
        raise ValueError(f"the shapes {tuple(a.shape)} and {tuple(b.shape)} are incompatible")
    call = Call(check_finite, a, a if b is None else b)
    w, w_target = call.result(n, dtype=call.real_dtype)
    v, v_target = call.result(n, 0 if eigvals_only else n)
    kind = 0 if b is None else int(type)
    info, member, _ = _core.eigh(call.setting, *call.inputs, w_target, v_target, kind, bool(lower))
    if info > n:
        raise LinAlgError(
            f"the leading minor of order {info - n} of b is not positive definite, for {call.name(member)}"
        )
    if info > 0:
        raise LinAlgError(f"the eigenvalues of {call.name(member)} did not converge")
    return w if eigvals_only else (w, v)


@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: Literal[True] = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
) -> tuple[Array, Array, Array]: ...
@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: bool = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
) -> Array: ...
def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
) -> Array:
    """Gives `u`, the descending singular values `s` and `vh`, or `s` alone, for `a` of shape (..., m, n).

    `u` and `vh` are square, or without `full_matrices` have min(m, n) vectors. One member of `a`, `u` or `vh`
    may have up to 4096 entries.
    """
    a = matrices(a, "a", square=False)
    m, n = a.shape[-2:]
    left, right = (0, 0) if not compute_uv else (m, n) if full_matrices else (min(m, n),) * 2
    if (entries := max(m * n, m * left, right * n)) > _core.most_svd_entries:
        limit = f"up to {_core.most_svd_entries} entries in each of a, u and vh"
        raise ValueError(f"svd takes {limit}, but a {m} x {n} matrix needs {entries} with these options")
    call = Call(check_finite, a)
    u, u_target = call.result(m, left)
    s, s_target = call.result(min(m, n), dtype=call.real_dtype)
    vh, vh_target = call.result(right, n)
    info, member, _ = _core.svd(
        call.setting, *call.inputs, u_target, s_target, vh_target, bool(full_matrices)
    )
    if info > 0:
        raise LinAlgError(f"the singular values of {call.name(member)} did not converge")
    return (u, s, vh) if compute_uv else s
