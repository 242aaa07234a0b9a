"""The results and errors of the solves, the factorisations and the inverse, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from problems import adjoint, assert_close, assert_solves, positive_definite, random, well_conditioned

import gabbro

# A batch of one, one alone, and batches of small and of larger members.
SHAPES = [(1, 1), (5, 5), (131, 131), (300, 3, 3), (2, 3, 17, 17), (3, 70, 70)]
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)


def sides_for(shape, dtype):
    return [random(shape[-1:], dtype), random((*shape[:-1], 3), dtype)]


@each_shape
def test_solve(xp, dtype, shape):
    a = well_conditioned(shape, dtype)
    for b in sides_for(shape, dtype):
        assert_solves(xp.get(gabbro.solve(xp.put(a), xp.put(b))), a, b)
    assert_solves(xp.get(gabbro.solve(xp.put(a), xp.put(b), transposed=True)), a.swapaxes(-1, -2), b)


@each_shape
@pytest.mark.parametrize("lower", [False, True])
def test_cholesky_uses_one_triangle(xp, dtype, shape, lower):
    a = positive_definite(shape, dtype)
    used = np.tri(shape[-1], dtype=bool) if lower else np.tri(shape[-1], dtype=bool).T
    given = np.where(used, a, dtype.type(7))
    factor = gabbro.cho_factor(xp.put(given), lower=lower)
    assert factor[1] is lower
    expected = np.linalg.cholesky(a)
    assert_close(xp.get(factor[0]), np.where(used, expected if lower else adjoint(expected), given))
    for b in sides_for(shape, dtype):
        assert_solves(xp.get(gabbro.cho_solve(factor, xp.put(b))), a, b)
        assert_solves(xp.get(gabbro.cho_solve(factor, xp.put(b), check_finite=False)), a, b)
        assert_solves(xp.get(gabbro.solve(xp.put(given), xp.put(b), lower, assume_a="pos")), a, b)
    x = gabbro.solve(xp.put(given), xp.put(b), lower, assume_a="pos", transposed=True)
    assert_solves(xp.get(x), a.conj(), b)


@each_shape
def test_lu_solve(xp, dtype, shape):
    a = well_conditioned(shape, dtype)
    lu, piv = gabbro.lu_factor(xp.put(a))
    by_rows = xp.put(xp.get(lu)), xp.put(xp.get(piv).astype(np.int64))
    for trans, matrix in enumerate([a, a.swapaxes(-1, -2), adjoint(a)]):
        for factors, b in zip([(lu, piv), by_rows], sides_for(shape, dtype), strict=True):
            assert_solves(xp.get(gabbro.lu_solve(factors, xp.put(b), trans)), matrix, b)


@pytest.mark.parametrize("shape", [(6, 6), (100, 100), (90, 7), (7, 90), (2, 9, 4), (2, 4, 9)], ids=str)
def test_lu_factor_is_scipys(xp, shape):
    a = random(shape, "complex128")
    lu, piv = map(xp.get, gabbro.lu_factor(xp.put(a)))
    for member in np.ndindex(shape[:-2]):
        expected_lu, expected_piv = scipy.linalg.lu_factor(a[member])
        assert_close(lu[member], expected_lu, roundings=1000)
        np.testing.assert_array_equal(piv[member], expected_piv, strict=True)


@each_shape
def test_inv(xp, dtype, shape):
    a = well_conditioned(shape, dtype)
    assert_close(xp.get(gabbro.inv(xp.put(a))), np.linalg.inv(a))


def test_a_few_large_members_go_one_by_one(xp):
    a, b = positive_definite((2, 850, 850)), random((2, 850, 2))
    given, sides = xp.put(a), xp.put(b)
    assert_solves(xp.get(gabbro.solve(given, sides)), a, b)
    assert_solves(xp.get(gabbro.lu_solve(gabbro.lu_factor(given), sides)), a, b)
    assert_solves(xp.get(gabbro.cho_solve(gabbro.cho_factor(given), sides)), a, b)
    assert_solves(xp.get(gabbro.inv(given)) @ b, a, b)


@pytest.mark.parametrize(("count", "n"), [(5, 4), (5, 50), (2, 850)])
def test_a_failure_names_the_first_member(xp, count, n):
    a = positive_definite((count, n, n))
    a[1:, 2, :] = a[1:, :, 2] = 0
    a, b = xp.put(a), xp.put(random((n,)))
    for call in (lambda: gabbro.solve(a, b), lambda: gabbro.inv(a)):
        with pytest.raises(np.linalg.LinAlgError, match=r"pivot 3 of matrix \[1\] of the stack"):
            call()
    for call in (lambda: gabbro.solve(a, b, assume_a="pos"), lambda: gabbro.cho_factor(a)):
        with pytest.raises(scipy.linalg.LinAlgError, match=r"3-th leading minor of matrix \[1\]"):
            call()
    with pytest.warns(gabbro.LinAlgWarning, match=r"Diagonal number 3 of matrix \[1\]"):
        lu, _ = gabbro.lu_factor(a)
    assert np.isfinite(xp.get(lu)).all()


@pytest.mark.parametrize("shape", [(3, 3), (120, 120), (4, 8, 8), (4, 40, 40)], ids=str)
def test_a_matrix_that_is_singular_but_for_rounding_warns(xp, dtype, shape):
    n = shape[-1]
    a = well_conditioned(shape, dtype)
    last = a.reshape(-1, n, n)[-1]
    last[...] = np.triu(random((n, n), dtype)) / n + np.diag([1] * (n - 1) + [0])
    last[-1, -1] = np.finfo(dtype).eps / 16
    subject = "the matrix" if len(shape) == 2 else r"matrix \[3\] of the stack"
    for call in (lambda: gabbro.solve(xp.put(a), xp.put(random((n,), dtype))), lambda: gabbro.inv(xp.put(a))):
        with pytest.warns(gabbro.LinAlgWarning, match=f"{subject} has rcond") as caught:
            call()
        assert caught[0].filename == __file__


@pytest.mark.parametrize("n", [10, 50, 200])
def test_a_product_of_low_rank_is_noticed(xp, n):
    a = random((n, n - 2)) @ random((n - 2, n))
    with pytest.raises((gabbro.LinAlgWarning, gabbro.LinAlgError)):
        gabbro.solve(xp.put(a), xp.put(random((n,))))


@pytest.mark.parametrize("assume_a", ["gen", "pos"])
def test_uneven_pivots_warn_only_beyond_the_precision(xp, assume_a):
    b = xp.put(np.ones(100))
    x = gabbro.solve(xp.put(np.diag(np.logspace(0, -15, 100))), b, assume_a=assume_a)
    assert_close(xp.get(x), np.logspace(0, 15, 100))
    with pytest.warns(gabbro.LinAlgWarning, match="rcond=1e-17"):
        gabbro.solve(xp.put(np.diag(np.logspace(0, -17, 100))), b, assume_a=assume_a)


@pytest.mark.parametrize("n", [4, 80])
@pytest.mark.parametrize("pivot", [-1, 1, 1000])
def test_impossible_pivots_are_refused(xp, n, pivot):
    piv = np.arange(n, dtype=np.int32)
    piv[2] = pivot
    with pytest.raises(ValueError, match="pivot"):
        gabbro.lu_solve((xp.put(np.eye(n)), xp.put(piv)), xp.put(np.ones(n)))
