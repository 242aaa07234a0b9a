"""NumPy's and SciPy's answers, checked by residuals. Run it with the library preloaded and GABBRO_LOG_FILE set."""

import os
import sys

import numpy as np
import scipy
import scipy.linalg as sl
from call_log import take_entries
from problems import Array

ORDER = int(sys.argv[1])


def expect(what: str, actual: Array, expected: Array) -> None:
    """Also, that the library served a call since the last check, and forwarded none that it could have served."""
    error = np.linalg.norm(actual - expected) / np.linalg.norm(expected) / np.finfo(actual.dtype).eps
    assert error < 30 * ORDER**0.5, f"{what} in {actual.dtype}: an error of {error:.3g} epsilons"
    routes = {entry.route for entry in take_entries(os.environ["GABBRO_LOG_FILE"])}
    assert routes - {"query", "small"} == {"served"}, f"{what} in {actual.dtype}: {routes}"


def random(dtype: str, rows: int, cols: int) -> Array:
    real, imaginary = np.random.default_rng(rows + cols).standard_normal((2, rows, cols)) / rows**0.5
    return np.asarray(real + 1j * imaginary if "complex" in dtype else real, dtype)


def check(dtype: str) -> None:
    n = ORDER
    identity = np.eye(n, dtype=dtype)
    A = random(dtype, n, n) + 4 * np.roll(identity, 3, axis=0)
    H = A @ A.conj().T
    H = (H + H.conj().T) / 2
    X, tall = random(dtype, n, n // 2), random(dtype, 3 * n, n)

    for module in np.linalg, sl:
        name = module.__name__
        expect(f"{name}.solve", module.solve(A, A @ X), X)
        expect(f"{name}.inv", module.inv(A) @ A, identity)
        Q, R = module.qr(tall)
        expect(f"{name}.qr", np.vstack([Q @ R, Q.conj().T[:n] @ Q[:, :n]]), np.vstack([tall, identity]))
        try:
            module.cholesky(H - 100 * identity)
            raise AssertionError(f"{name}.cholesky took an indefinite matrix")
        except np.linalg.LinAlgError:
            take_entries(os.environ["GABBRO_LOG_FILE"])

    L = np.linalg.cholesky(H)
    expect("cholesky", L @ L.conj().T, H)
    expect("slogdet", np.linalg.slogdet(A)[1].astype(dtype), np.log(np.diag(L).real).sum())
    expect("lu_solve", sl.lu_solve(sl.lu_factor(A), A.conj().T @ X, trans=2), X)
    expect("cho_solve", sl.cho_solve(sl.cho_factor(H), H @ X), X)
    expect("solve, positive definite", sl.solve(H, H @ X, assume_a="pos"), X)
    P, L, U = sl.lu(tall)
    expect("lu", P @ L @ U, tall)
    product, R = sl.qr_multiply(tall, X, mode="left")
    expect("qr_multiply", product, tall @ sl.solve_triangular(R, X))

    # LAPACK's other routines take our factors, and call our routines.
    getrf, gecon = sl.get_lapack_funcs(("getrf", "gecon"), (A,))
    rcond = gecon(getrf(A)[0], np.linalg.norm(A, 1))[0]
    assert 0.99 < rcond * np.linalg.cond(A, 1).real < 10, "gecon"
    expect("lstsq", sl.lstsq(tall, tall @ X)[0], X)
    U, s, Vh = np.linalg.svd(tall, full_matrices=False)
    expect("svd", U * s @ Vh, tall)


for each in "float32", "float64", "complex64", "complex128":
    check(each)
print(
    f"NumPy {np.__version__} and SciPy {scipy.__version__} from {os.path.dirname(np.__path__[0])} are right"
)
