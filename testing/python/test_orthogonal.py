"""QR and least squares, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from problems import assert_close, random

import gabbro

SHAPES = [(1, 1), (9, 4), (4, 9), (300, 140), (70, 150), (40, 6, 3), (2, 2, 5, 12), (3, 90, 35), (2, 513, 3)]
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)


def leaves(results):
    return [leaf for part in results for leaf in (part if isinstance(part, tuple) else [part])]


@each_shape
@pytest.mark.parametrize("mode", ["full", "economic", "r", "raw"])
def test_qr_is_scipys(xp, dtype, shape, mode):
    a = random(shape, dtype)
    results = [xp.get(leaf) for leaf in leaves(gabbro.qr(xp.put(a), mode=mode))]
    for member in np.ndindex(shape[:-2]):
        for actual, expected in zip(results, leaves(scipy.linalg.qr(a[member], mode=mode)), strict=True):
            assert_close(actual[member], expected, roundings=2000)
        assert not np.tril(results[-1][member], -1).any()


def assert_least_squares(xp, a, b, rank, **options):
    x, residues, ranks, singular_values = gabbro.lstsq(xp.put(a), xp.put(b), **options)
    cutoff = options.get("cond", 100 * np.finfo(a.dtype).eps)
    columns = b[:, None] if b.ndim == 1 else b
    expected = np.linalg.pinv(a.astype(complex), cutoff) @ columns
    squares = (abs(a @ expected - columns) ** 2).sum(-2)
    if b.ndim == 1:
        expected, squares = expected[..., 0], squares[..., 0]
    assert_close(xp.get(x), expected, a.dtype, roundings=1000)
    assert singular_values is None

    m, n = a.shape[-2:]
    residues = xp.get(residues)
    if a.ndim == 2 and b.ndim <= 2:
        assert type(ranks) is int and ranks == rank
        if m <= n or rank < n:
            assert residues.shape == (0,)
            return
    else:
        assert (xp.get(ranks) == rank).all()
    if m > n:
        squares = np.where(np.equal(rank, n), squares.T, np.nan).T
        np.testing.assert_allclose(residues, squares, rtol=1000 * np.finfo(a.dtype).eps)


@each_shape
def test_lstsq(xp, dtype, shape):
    a = random(shape, dtype)
    for b in (random(shape[-2:-1], dtype), random((*shape[:-1], 2), dtype, seed=1)):
        assert_least_squares(xp, a, b, min(shape[-2:]))


@pytest.mark.parametrize(("m", "n", "rank"), [(8, 5, 4), (5, 8, 2), (6, 6, 5), (400, 150, 149), (20, 3, 0)])
def test_lstsq_without_full_rank_gives_the_least_solution(xp, dtype, m, n, rank):
    left, right = (np.linalg.qr(random((side, rank), dtype, seed=side))[0] for side in (m, n))
    a = left @ right.T
    assert_least_squares(xp, a, random((m,), dtype), rank)
    assert_least_squares(xp, a, random((3, m, 2), dtype), rank)


@pytest.mark.parametrize("m", [10, 1000, 300000])
def test_lstsq_sees_a_column_that_is_the_sum_of_others(xp, dtype, m):
    group = np.arange(m) % 3 == 0
    a = np.stack([np.ones(m), group, ~group], axis=1).astype(dtype)
    assert_least_squares(xp, a, (random((m,)) + 1).astype(dtype), 2)


def test_lstsq_sees_a_lack_of_rank_that_the_diagonal_of_r_hides(xp):
    n = 70
    a = np.eye(n) - np.triu(np.ones((n, n)), 1)
    assert_least_squares(xp, a, random((n,)), n - 1)
    assert_least_squares(xp, np.stack([np.eye(n), a]), random((n,)), np.array([n, n - 1]))


def test_lstsq_ranks_each_member_of_a_stack(xp, dtype):
    a = random((5, 12, 4), dtype)
    a[1, :, 3] = a[1, :, 0]
    a[4] = 0
    assert_least_squares(xp, a, random((5, 12, 2), dtype), np.array([4, 3, 4, 4, 0]))


def test_lstsq_cuts_off_where_it_is_told(xp):
    a = np.linalg.qr(random((9, 3)))[0] * [1, 0.1, 1e-3]
    assert_least_squares(xp, a, random((9,)), 2, cond=0.01)
    assert_least_squares(xp, a, random((9,)), 3, cond=9e-4)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
@pytest.mark.parametrize("shape", [(200, 90), (3, 9, 4)], ids=str)
def test_lstsq_takes_entries_near_the_ends_of_the_range(xp, shape, scale):
    a, b = random(shape), random(shape[-2:-1])
    assert_close(xp.get(gabbro.lstsq(xp.put(a * scale), xp.put(b))[0]) * scale, np.linalg.pinv(a) @ b)


def test_unchecked_nan_is_still_an_error_in_lstsq(xp):
    with pytest.raises(gabbro.LinAlgError):
        gabbro.lstsq(xp.put(np.full((3, 2), np.nan)), xp.put(np.ones(3)), check_finite=False)
