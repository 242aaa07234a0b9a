"""What holds for every function: layouts, broadcasting, types, empty arrays and bad input."""

import numpy as np
import pytest
from problems import assert_close, assert_solves, positive_definite, random, well_conditioned

import gabbro

# Each takes a positive definite matrix and right-hand sides, and gives one array.
ROUTINES = {
    "solve": gabbro.solve,
    "lu": lambda a, b: gabbro.lu_solve(gabbro.lu_factor(a), b),
    "cholesky": lambda a, b: gabbro.cho_solve(gabbro.cho_factor(a), b),
    "lstsq": lambda a, b: gabbro.lstsq(a, b)[0],
}
ON_ONE_MATRIX = {"inv": lambda a, b: gabbro.inv(a), "qr": lambda a, b: gabbro.qr(a)[0]}
each_solver = pytest.mark.parametrize("routine", ROUTINES.values(), ids=ROUTINES)
each_routine = pytest.mark.parametrize(
    "routine", (ROUTINES | ON_ONE_MATRIX).values(), ids=ROUTINES | ON_ONE_MATRIX
)


def by_columns(xp, a):
    return xp.put(a.swapaxes(-1, -2)).swapaxes(-1, -2)


def members_innermost(xp, a):
    return xp.put(a.swapaxes(0, -1)).swapaxes(0, -1)


def padded(xp, a):
    whole = np.pad(a, 1, constant_values=np.nan)
    return xp.put(whole)[(slice(1, -1),) * a.ndim]


def scattered(xp, a):
    whole = np.full((*a.shape[:-2], 2 * a.shape[-2], 3 * a.shape[-1]), np.nan, a.dtype)
    whole[..., ::2, ::3] = a
    return xp.put(whole)[..., ::2, ::3]


def reversed_axes(xp, a):
    backwards = (slice(None, None, -1),) * a.ndim
    if hasattr(xp, "torch"):
        pytest.skip("PyTorch has no negative strides")
    return xp.put(a[backwards])[backwards]


@pytest.mark.parametrize("layout", [by_columns, members_innermost, padded, scattered, reversed_axes])
@pytest.mark.parametrize("shape", [(150, 150), (700, 2, 2), (2, 3, 4, 33, 33)], ids=str)
def test_any_layout_gives_the_same_bits(xp, dtype, shape, layout):
    a, b = well_conditioned(shape, dtype), random((*shape[:-1], 2), dtype)
    x = xp.get(gabbro.solve(layout(xp, a), layout(xp, b)))
    assert_solves(x, a, b)
    np.testing.assert_array_equal(x, xp.get(gabbro.solve(xp.put(a), xp.put(b))))


@each_routine
@pytest.mark.parametrize("shape", [(80, 80), (3, 5, 5)], ids=str)
def test_inputs_are_unchanged(xp, routine, shape):
    a, b = positive_definite(shape), random((*shape[:-1], 2))
    given = by_columns(xp, a), by_columns(xp, b)
    routine(*given)
    np.testing.assert_array_equal(xp.get(given[0]), a)
    np.testing.assert_array_equal(xp.get(given[1]), b)


@each_solver
@pytest.mark.parametrize("n", [3, 70])
@pytest.mark.parametrize(
    ("of_a", "of_b"), [((), (2, 3)), ((2, 3), ()), ((2, 1), (3,)), ((1, 1), (4,)), ((3,), (2, 1))], ids=str
)
def test_stacks_broadcast(xp, routine, n, of_a, of_b):
    a, b = positive_definite((*of_a, n, n)), random((*of_b, n, 2))
    assert_solves(xp.get(routine(xp.put(a), xp.put(b))), a, b)


def test_one_small_matrix_serves_many_sides(xp):
    a, b = well_conditioned((3, 3)), random((100000, 3, 1))
    assert_solves(xp.get(gabbro.solve(xp.put(a), xp.put(b))), a, b)


@pytest.mark.parametrize(
    ("of_a", "of_b", "promoted"),
    [
        ("int64", "int64", "float64"),
        ("int8", "bool", "float64"),
        ("float32", "int32", "float64"),
        ("float16", "float16", "float32"),
        ("float32", "float64", "float64"),
        ("float32", "complex64", "complex64"),
        ("complex64", "float64", "complex128"),
    ],
)
def test_types_are_promoted(xp, of_a, of_b, promoted):
    a, b = np.array([[2, 1], [1, 3]], of_a), np.array([1, 0], of_b)
    assert_close(xp.get(gabbro.solve(xp.put(a), xp.put(b))), np.array([0.6, -0.2], promoted))


def test_lists_and_numpy_arrays_mix_with_any_library(xp):
    assert_close(xp.get(gabbro.solve(xp.put(np.diag([2.0, 4.0])), [2, 2])), np.array([1, 0.5]))
    assert_close(xp.get(gabbro.solve(np.diag([2.0, 4.0]), xp.put(np.full(2, 2.0)))), np.array([1, 0.5]))


def test_unusual_numpy_arrays():
    a, b = well_conditioned((5, 5)), random((5,))
    records = np.zeros((5, 5), [("flag", "i1"), ("value", "f8")])
    records["value"] = a
    for given in (a.astype(">f8"), records["value"], np.broadcast_to(a, (1, 5, 5))[0], a.tolist()):
        assert_solves(gabbro.solve(given, b), a, b)
    assert_solves(gabbro.solve(np.broadcast_to(a, (4, 5, 5)), b), np.stack([a] * 4), b)


@each_solver
@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [
        ((0, 0), (0,)),
        ((0, 0), (0, 2)),
        ((3, 3), (3, 0)),
        ((0, 3, 3), (3, 2)),
        ((3, 3), (0, 3, 2)),
        ((2, 0, 0), (0, 1)),
    ],
    ids=str,
)
def test_empty_systems(xp, routine, of_a, of_b):
    a, b = positive_definite(of_a), random(of_b)
    assert_solves(xp.get(routine(xp.put(a), xp.put(b))), a, b)


def test_matrices_with_one_empty_side(xp):
    tall, wide = xp.put(np.zeros((3, 0))), xp.put(np.zeros((0, 3)))
    q, r = map(xp.get, gabbro.qr(tall))
    assert_close(q, np.eye(3))
    assert r.shape == (3, 0)
    assert [part.shape for part in gabbro.qr(wide)] == [(0, 0), (0, 3)]
    assert [part.shape for part in gabbro.lu_factor(tall)] == [(3, 0), (0,)]
    assert gabbro.inv(xp.put(np.zeros((0, 0)))).shape == (0, 0)
    x, _, rank, _ = gabbro.lstsq(wide, xp.put(np.zeros(0)))
    assert (xp.get(x).tolist(), rank) == ([0, 0, 0], 0)
    x, residues, rank, _ = gabbro.lstsq(tall, xp.put(np.ones(3)))
    assert (x.shape, float(residues), rank) == ((0,), 3, 0)


@each_routine
@pytest.mark.parametrize("shape", [(90, 90), (3, 4, 4)], ids=str)
@pytest.mark.parametrize("value", [np.nan, complex(0, np.inf)])
def test_entries_must_be_finite(xp, routine, shape, value):
    arrays = positive_definite(shape, "complex128"), random((*shape[:-1], 2), "complex128")
    for spoilt in range(1 if routine in ON_ONE_MATRIX.values() else 2):
        given = [array.copy() for array in arrays]
        given[spoilt].flat[-2] = value
        with pytest.raises(ValueError, match="must not contain infs or NaNs"):
            routine(*map(xp.put, given))


def test_unchecked_nan_stays_in_its_member(xp):
    a, b = well_conditioned((3, 4, 4)), random((4,))
    a[1, 3, 3] = np.nan
    x = xp.get(gabbro.solve(xp.put(a), xp.put(b), check_finite=False))
    assert np.isnan(x[1]).any()
    assert_solves(x[::2], a[::2], b)


EYE = np.eye(3)
MANY_AXES = np.ones((2,) * 9 + (1, 1)).transpose(*range(8, -1, -1), 9, 10)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "square", lambda: gabbro.solve(np.ones((3, 2)), EYE)),
        (ValueError, "square", lambda: gabbro.inv(np.ones(3))),
        (ValueError, "matrix", lambda: gabbro.qr(1.0)),
        (ValueError, "incompatible", lambda: gabbro.solve(EYE, np.ones(4))),
        (ValueError, "incompatible", lambda: gabbro.lstsq(EYE, 1.0)),
        (ValueError, "broadcast", lambda: gabbro.solve(np.ones((2, 3, 3)), np.ones((4, 3, 1)))),
        (ValueError, "assume_a", lambda: gabbro.solve(EYE, EYE, assume_a="banded")),
        (ValueError, "trans", lambda: gabbro.lu_solve(gabbro.lu_factor(EYE), EYE, 3)),
        (ValueError, "piv", lambda: gabbro.lu_solve((EYE, [0, 1]), EYE)),
        (ValueError, "piv", lambda: gabbro.lu_solve((EYE, [0.0, 1.0, 2.0]), EYE)),
        (ValueError, "mode", lambda: gabbro.qr(EYE, mode="reduced")),
        (ValueError, "cond", lambda: gabbro.lstsq(EYE, EYE, np.nan)),
        (ValueError, "masked", lambda: gabbro.inv(np.ma.masked_equal(EYE, 0))),
        (ValueError, "8 leading axes", lambda: gabbro.inv(MANY_AXES)),
        (NotImplementedError, "pivoting", lambda: gabbro.qr(EYE, pivoting=True)),
        (TypeError, "object", lambda: gabbro.inv(EYE.astype(object))),
        (TypeError, "str", lambda: gabbro.inv(EYE.astype(str))),
    ],
)
def test_bad_arguments(error, words, call):
    with pytest.raises(error, match=words):
        call()
