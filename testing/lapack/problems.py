"""Calls of each routine through ctypes, on matrices so well conditioned that any two LAPACKs must agree."""

import ctypes
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arguments = dict[str, Any]

SIGNATURES = {
    "getrf": "m n A lda ipiv info",
    "getrs": "trans n nrhs A lda ipiv B ldb info",
    "gesv": "n nrhs A lda ipiv B ldb info",
    "getri": "n A lda ipiv work lwork info",
    "potrf": "uplo n A lda info",
    "potrs": "uplo n nrhs A lda B ldb info",
    "posv": "uplo n nrhs A lda B ldb info",
    "potri": "uplo n A lda info",
    "trtri": "uplo diag n A lda info",
    "lauum": "uplo n A lda info",
    "geqrf": "m n A lda tau work lwork info",
    "gelqf": "m n A lda tau work lwork info",
    "ormqr": "side trans m n k A lda tau B ldb work lwork info",
    "ormlq": "side trans m n k A lda tau B ldb work lwork info",
    "orgqr": "m n k A lda tau work lwork info",
    "orglq": "m n k A lda tau work lwork info",
    "gels": "trans m n nrhs A lda B ldb work lwork info",
    "sgesv": "n nrhs A lda ipiv B ldb X ldx wide_work single_work iter info",
    "cgesv": "n nrhs A lda ipiv B ldb X ldx wide_work single_work real_work iter info",
    "sposv": "uplo n nrhs A lda B ldb X ldx wide_work single_work iter info",
    "cposv": "uplo n nrhs A lda B ldb X ldx wide_work single_work real_work iter info",
}
DTYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}
MIXED = ["dsgesv", "zcgesv", "dsposv", "zcposv"]
NAMES = [
    p + (stem.replace("or", "un") if p in "cz" else stem) for stem in list(SIGNATURES)[:-4] for p in "dzsc"
] + MIXED


@dataclass
class Lapack:
    library: ctypes.CDLL
    form: str = "{}_"
    integer: str = "int32"

    def bind(self, name: str, inputs: Arguments) -> tuple["functools.partial[Any]", Arguments]:
        """The call, and the copy of the inputs that it works on."""
        arguments: Arguments = {}
        for role, value in inputs.items():
            if isinstance(value, str):
                arguments[role] = np.array(value.encode())
            else:
                is_integer = np.asarray(value).dtype.kind == "i"
                arguments[role] = np.array(value, self.integer if is_integer else None, order="F")
        addresses = [ctypes.c_void_p(array.ctypes.data) for array in arguments.values()]
        lengths = [ctypes.c_size_t(1) for value in inputs.values() if isinstance(value, str)]
        return functools.partial(self.library[self.form.format(name)], *addresses, *lengths), arguments

    def call(self, name: str, inputs: Arguments) -> Arguments:
        run, arguments = self.bind(name, inputs)
        run()
        return arguments


@functools.cache
def noise(precision: str) -> Array:
    real, imaginary = np.random.default_rng(1).uniform(-0.5, 0.5, (2, 1_000_003))
    return np.asarray(real + 1j * imaginary if precision in "cz" else real, DTYPES[precision])


def matrix(precision: str, rows: int, cols: int, diagonal: float = 0) -> Array:
    """With a row of padding, which no routine may touch."""
    scaled = noise(precision)[: (rows + 1) * cols] / max(rows, cols, 1) ** 0.5
    entries = np.resize(scaled, (cols, rows + 1)).T
    if diagonal:
        np.fill_diagonal(entries[:rows], diagonal)
    return entries


def make_inputs(name: str, m: int, n: int, k: int, second_letters: bool = False) -> Arguments:
    """k is nrhs or the number of reflectors. A square routine ignores m. Sizes are fitted to the routine."""
    precision, stem = name[0], name[1:].replace("un", "or")
    roles = SIGNATURES[stem].split()
    if "m" not in roles:
        m = n
    if stem in ("orgqr", "orglq"):
        m, n = sorted((m, n), reverse=stem == "orgqr")
    adjoint = "C" if precision in "cz" else "T"
    letters = ("u", adjoint, "R", "U") if second_letters else ("L", "n", "L", "N")
    inputs: Arguments = dict(zip(("uplo", "trans", "side", "diag"), letters, strict=True))

    steps = min(m, n)
    a_shape, b_shape = (m, n), (max(m, n), k if "nrhs" in roles else 0)
    if stem in ("ormqr", "ormlq"):
        order = n if second_letters else m
        k = min(k, order)
        a_shape, b_shape = (order, k) if stem == "ormqr" else (k, order), (m, n)
    elif "k" in roles:
        k = min(k, steps)
    A, B = matrix(precision, *a_shape, diagonal=2), matrix(precision, *b_shape)
    if stem == "getrf" or stem.endswith("gesv"):
        A[:steps] = np.roll(A[:steps], 1, axis=0)
    tau = np.zeros(steps, A.dtype)
    if "k" in roles:
        vectors = A[:-1] if stem.endswith("qr") else A[:-1].T
        tau = (2 / (1 + np.linalg.norm(np.tril(vectors[:, :k], -1), axis=0) ** 2)).astype(A.dtype)

    lwork = 65 * (m + n + k) + 5000
    inputs |= {"m": m, "n": n, "k": k, "nrhs": k, "A": A, "lda": len(A), "B": B, "ldb": len(B), "tau": tau}
    inputs |= {"ipiv": np.full(steps, steps), "work": np.zeros(lwork, A.dtype), "lwork": lwork, "info": -99}
    if name in MIXED:
        inputs |= {"X": np.zeros_like(B), "ldx": len(B), "iter": -99, "real_work": np.zeros(n)}
        inputs |= {"wide_work": np.zeros(n * k, A.dtype), "single_work": np.zeros(n * (n + k), "complex64")}
    return {role: inputs[role] for role in roles}


def length(array: Array) -> float:
    """NumPy's norm would wake the threads of its own BLAS, which then compete with those being timed."""
    return float(np.sqrt(np.sum(np.abs(array) ** 2)))


def assert_agree(name: str, ours: Arguments, theirs: Arguments) -> None:
    for role, expected in theirs.items():
        actual = ours[role]
        if role == "iter":
            agrees = (actual >= 0) == (expected >= 0)
        elif role.endswith("work") and role != "lwork":
            continue
        elif expected.dtype.kind in "fc":
            tolerance = 30 * np.finfo(expected.dtype).eps * max(expected.shape) ** 0.5
            agrees = length(actual - expected) <= tolerance * length(expected)
        else:
            agrees = np.array_equal(actual, expected)
        assert agrees, f"{name}: {role} is\n{actual}\nand not\n{expected}"
