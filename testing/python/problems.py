"""Matrices to test with, and checks that do not use the package."""

import numpy as np


def random(shape, dtype="float64", seed=0):
    generator = np.random.default_rng([seed, *shape])
    values = generator.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * generator.standard_normal(shape)
    return values.astype(dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def well_conditioned(shape, dtype="float64"):
    """It needs pivoting: its large entries are on the other diagonal."""
    n = shape[-1]
    return (random(shape, dtype) + 5 * np.sqrt(n) * np.eye(n)[::-1]).astype(dtype)


def positive_definite(shape, dtype="float64"):
    a = random(shape, dtype)
    a = a @ adjoint(a) + shape[-1] * np.eye(shape[-1])
    return ((a + adjoint(a)) / 2).astype(dtype)


def assert_close(actual, expected, dtype=None, roundings=100):
    """In shape, in type, and within so many roundings of the largest entry."""
    dtype = np.dtype(dtype or expected.dtype)
    assert (actual.shape, actual.dtype) == (expected.shape, dtype)
    bound = roundings * np.finfo(dtype).eps * np.abs(expected).max(initial=0)
    assert np.abs(actual - expected).max(initial=0) <= bound


def assert_solves(x, a, b):
    """For a well conditioned `a`."""
    expected = np.linalg.solve(a.astype(complex), b.astype(complex)[..., None] if b.ndim == 1 else b)
    assert_close(x, expected[..., 0] if b.ndim == 1 else expected, np.result_type(a, b))
