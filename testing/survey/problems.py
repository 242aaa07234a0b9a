"""The inputs of each routine, and a check of its results that costs a few passes over them."""

import functools
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# A stack of column-major matrices. A vector is a matrix of one column, and one matrix a stack of one.
Array = NDArray[Any]
Arrays = Mapping[str, Array]
Operator = Callable[[Array], Array]


class Size(NamedTuple):
    order: int
    members: int = 0
    """0 for one matrix."""

    def __str__(self) -> str:
        return f"{self.members}x{self.order}" if self.members else str(self.order)


@dataclass
class Problem:
    inputs: Arrays
    results: dict[str, tuple[int, int]]
    """The shapes of those that overwrite no input."""
    overwritten: str
    residual: Callable[[Arrays], tuple[Array, Array]]
    """Given the results, what should vanish and what it is relative to."""

    def error(self, results: Arrays) -> float:
        """The worst member's, in units of the order times epsilon."""
        residual, scale = self.residual(results)
        return float(np.max(norm(residual) / norm(scale)) / (residual.shape[1] * np.finfo(float).eps))


def by_columns(work: Callable[[slice], Any], cols: int) -> list[Any]:
    """On threads of its own, since those of NumPy's BLAS would go on spinning beside the next timed call."""
    pieces = [slice(j, min(j + 256, cols)) for j in range(0, cols, 256)]
    if cols < 2048:
        return [work(piece) for piece in pieces]
    with ThreadPoolExecutor(16) as threads:
        return list(threads.map(work, pieces))


def empty(members: int, rows: int, cols: int, dtype: Any = float) -> Array:
    return np.empty((members, cols, rows), dtype).swapaxes(1, 2)


def assign(target: Array, source: Array) -> None:
    by_columns(lambda cols: np.copyto(target[..., cols], source[..., cols]), source.shape[2])


def norm(x: Array) -> Array:
    return np.asarray(np.sqrt(np.sum(x**2, axis=(1, 2))))


def times(A: Array, x: Array, part: str = "full", transposed: bool = False) -> Array:
    """`part` is full, upper, lower, or unit for a lower triangle with ones on the diagonal."""
    if transposed:
        A, part = A.swapaxes(1, 2), {"lower": "upper", "full": "full"}[part]

    def product(cols: slice) -> Array:
        y = np.zeros((len(A), A.shape[1], 1))
        rows = {"full": slice(None), "upper": slice(cols.start)}.get(part, slice(cols.stop, None))
        y[:, rows] = np.einsum("bij,bjk->bik", A[:, rows, cols], x[:, cols])
        if part != "full":
            block = A[:, cols, cols]
            block = np.triu(block) if part == "upper" else np.tril(block, -(part == "unit"))
            y[:, cols] = np.einsum("bij,bjk->bik", block, x[:, cols]) + (x[:, cols] if part == "unit" else 0)
        return y

    return np.asarray(sum(by_columns(product, A.shape[2])))


def symmetric_times(A: Array, x: Array) -> Array:
    diagonal = np.diagonal(A, 0, 1, 2)[..., None]
    return np.asarray(times(A, x, "lower") + times(A, x, "lower", True) - diagonal * x)


def lu_times(LU: Array, pivots: Array, x: Array) -> Array:
    y, members = times(LU, times(LU, x, "upper"), "unit"), np.arange(len(LU))
    for k in reversed(range(pivots.shape[1])):
        other = pivots[:, k, 0] - 1
        y[members, k], y[members, other] = y[members, other], y[members, k]
    return y


def gram_times(L: Array, x: Array) -> Array:
    return times(L, times(L, x, "lower", True), "lower")


def reflected(V: Array, tau: Array, x: Array, transposed: bool = False) -> Array:
    y, steps = x[..., 0].copy(), range(tau.shape[1])
    for k in steps if transposed else reversed(steps):
        v = V[:, k + 1 :, k]
        weight = tau[:, k, 0] * (y[:, k] + np.einsum("bi,bi->b", v, y[:, k + 1 :]))
        y[:, k] -= weight
        y[:, k + 1 :] -= weight[:, None] * v
    return y[..., None]


def uniform(members: int, rows: int, cols: int) -> Array:
    A = empty(members, rows, cols)

    def fill(part: slice) -> None:
        shape = members, part.stop - part.start, rows
        A[..., part] = np.random.default_rng(part.start).uniform(-1, 1, shape).swapaxes(1, 2)

    by_columns(fill, cols)
    return A


@functools.lru_cache(maxsize=1)
def matrices(members: int, n: int) -> tuple[Array, Array]:
    """A random one, and a positive definite one whose triangles also stand for well-conditioned factors."""
    G, S = uniform(members, n, n), empty(members, n, n)
    by_columns(lambda j: np.copyto(S[..., j], (G[..., j] + G[:, j].swapaxes(1, 2)) / (3 * n**0.5)), n)
    S[:, range(n), range(n)] = 2
    return G, S


def make_problem(routine: str, size: Size) -> Problem:
    """QR's matrices have two thirds as many columns as rows, and solves one right-hand side."""
    members, n = max(size.members, 1), size.order
    k = 2 * n // 3
    G, S = matrices(members, n)
    tall, random = G[..., :k], np.random.default_rng(1)
    x = random.uniform(-1, 1, (members, n, 1))
    pivots = random.integers(np.arange(1, n + 1)[:, None], n + 1, x.shape, np.int32)

    def equal(left: Array, right: Array) -> tuple[Array, Array]:
        return left - right, right

    def solve(inputs: Arrays, operator: Operator, overwritten: str) -> Problem:
        size_of_A = norm(operator(np.sign(x)))[:, None, None]
        return Problem(
            {**inputs, "B": x}, {}, overwritten, lambda r: (operator(r["B"]) - x, size_of_A * r["B"])
        )

    def inverse(inputs: Arrays, operator: Operator, apply: Callable[[Array, Array], Array]) -> Problem:
        y = operator(x)
        return Problem(
            inputs, {}, "A", lambda r: (apply(r["A"], y) - x, norm(y)[:, None, None] * apply(r["A"], x))
        )

    def factors(A: Array, results: dict[str, tuple[int, int]], product: Callable[[Arrays], Array]) -> Problem:
        return Problem({"A": A}, results, "A", lambda r: equal(product(r), times(A, x[:, : A.shape[2]])))

    def qr_times(QR: Array, tau: Array) -> Array:
        return reflected(QR, tau, times(QR, x[:, :k], "upper"))

    def reflectors() -> Arrays:
        squares = np.array([np.einsum("bi,bi->b", S[:, j + 1 :, j], S[:, j + 1 :, j]) for j in range(k)])
        return {"A": S[..., :k], "tau": np.ascontiguousarray(2 / (1 + squares.T))[..., None]}

    def reduced(r: Arrays) -> Array:
        def by_Q(y: Array, transposed: bool) -> Array:
            return np.hstack([y[:, :1], reflected(r["A"][:, 1:], r["tau"], y[:, 1:], transposed)])

        return by_Q(tridiagonal_times(r["E"], r["D"], r["E"], by_Q(x, True)), False)

    match routine:
        case "getrf":
            return factors(G, {"ipiv": (n, 1)}, lambda r: lu_times(r["A"], r["ipiv"], x))
        case "potrf":
            return factors(S, {}, lambda r: gram_times(r["A"], x))
        case "geqrf":
            return factors(tall, {"tau": (k, 1)}, lambda r: qr_times(r["A"], r["tau"]))
        case "gelqf":
            wide = G.swapaxes(1, 2).reshape(members, -1)[:, : n * k].reshape(members, n, k).swapaxes(1, 2)
            y = times(wide, x[:, :k], transposed=True)
            return Problem(
                {"A": wide},
                {"tau": (k, 1)},
                "A",
                lambda r: equal(qr_times(r["A"].swapaxes(1, 2), r["tau"]), y),
            )
        case "qr":
            return factors(tall, {"R": (k, k)}, lambda r: times(r["A"], times(r["R"], x[:, :k], "upper")))
        case "sytrd":
            return factors(S, {"D": (n, 1), "E": (n - 1, 1), "tau": (n - 1, 1)}, reduced)
        case "syev":
            return factors(S, {"W": (n, 1)}, lambda r: times(r["A"], r["W"] * times(r["A"], x, "full", True)))
        case "gesvd":
            shapes = {"W": (n, 1), "U": (n, n), "VT": (n, n)}
            problem = factors(G, shapes, lambda r: times(r["U"], r["W"] * times(r["VT"], x)))
            problem.overwritten = ""
            return problem
        case "gesv" | "dsgesv" | "solve":
            return solve({"A": G}, lambda y: times(G, y), "A B" if routine == "gesv" else "B")
        case "posv" | "dsposv":
            return solve({"A": S}, lambda y: times(S, y), "A B" if routine == "posv" else "B")
        case "getrs":
            return solve({"A": S, "ipiv": pivots}, lambda y: lu_times(S, pivots, y), "B")
        case "potrs":
            return solve({"A": S}, lambda y: gram_times(S, y), "B")
        case "gtsv":
            below, above = G[:, 1:, :1], G[:, 1:, 1:2]
            zero = np.zeros((members, 1, 1))
            bands = {"DL": [below, zero], "D": [3 + x], "DU": [above, zero], "shifted_DL": [zero, below]}
            inputs = {name: np.hstack(parts) for name, parts in bands.items()}
            return solve(inputs, lambda y: tridiagonal_times(below, 3 + x, above, y), "B")
        case "gels":
            scale = n * times(tall, x, transposed=True)
            return Problem(
                {"A": tall, "B": x},
                {},
                "A B",
                lambda r: (times(tall, times(tall, r["B"][:, :k]) - x, transposed=True), scale / n**0.5),
            )
        case "ormqr":
            Q = reflectors()
            y = reflected(Q["A"], Q["tau"], times(tall, x[:, :k]), True)
            return Problem({**Q, "B": tall}, {}, "B", lambda r: equal(times(r["B"], x[:, :k]), y))
        case "orgqr":
            Q = reflectors()
            y = reflected(Q["A"], Q["tau"], x * (np.arange(n) < k)[:, None])
            return Problem(Q, {}, "A", lambda r: equal(times(r["A"], x[:, :k]), y))
        case "getri":
            return inverse({"A": S, "ipiv": pivots}, lambda y: lu_times(S, pivots, y), times)
        case "inv":
            return inverse({"A": G}, lambda y: times(G, y), times)
        case "trtri":
            return inverse({"A": S}, lambda y: times(S, y, "lower"), lambda A, y: times(A, y, "lower"))
        case "potri":
            return inverse({"A": S}, lambda y: gram_times(S, y), symmetric_times)
        case "lauum":
            y = times(S, times(S, x, "lower"), "lower", True)
            return Problem({"A": S}, {}, "A", lambda r: equal(symmetric_times(r["A"], x), y))
    raise ValueError(f"there is no routine {routine}")


def tridiagonal_times(below: Array, diagonal: Array, above: Array, x: Array) -> Array:
    y = diagonal * x
    y[:, 1:] += below * x[:, :-1]
    y[:, :-1] += above * x[:, 1:]
    return np.asarray(y)
