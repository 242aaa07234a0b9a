"""Eigenvalues and singular values, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from problems import adjoint, assert_close, positive_definite, random

import gabbro


def hermitian(shape, dtype):
    a = random(shape, dtype, seed=1)
    return a + adjoint(a)


def assert_orthonormal(vectors):
    product = adjoint(vectors) @ vectors
    assert_close(product, np.broadcast_to(np.eye(vectors.shape[-1], dtype=vectors.dtype), product.shape))


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (64, 64), (200, 3, 3), (2, 3, 17, 17)], ids=str)
@pytest.mark.parametrize("lower", [False, True])
def test_eigh(xp, dtype, shape, lower):
    a = hermitian(shape, dtype)
    given = xp.put(np.tril(a) if lower else np.triu(a))
    w, v = map(xp.get, gabbro.eigh(given, lower=lower))
    assert_close(w, np.linalg.eigvalsh(a))
    assert_close(v * w[..., None, :], a @ v)
    assert_orthonormal(v)
    assert_close(xp.get(gabbro.eigh(given, lower=lower, eigvals_only=True)), w)


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_generalised_eigh_broadcasts(xp, dtype, kind):
    a, b = hermitian((4, 9, 9), dtype), positive_definite((9, 9), dtype)
    w, v = map(xp.get, gabbro.eigh(xp.put(a), xp.put(b), type=kind))
    assert_close(w, np.stack([scipy.linalg.eigh(member, b, type=kind)[0] for member in a]))
    scaled = v * w[:, None, :]
    assert_close(*{1: (b @ scaled, a @ v), 2: (scaled, a @ b @ v), 3: (scaled, b @ a @ v)}[kind])


@pytest.mark.parametrize(
    "shape", [(3, 0), (0, 3), (1, 1), (64, 64), (200, 5, 3), (2, 2, 7, 20), (0, 2, 2)], ids=str
)
@pytest.mark.parametrize("full", [False, True])
def test_svd(xp, dtype, shape, full):
    a = random(shape, dtype)
    expected = np.linalg.svd(a, full)
    u, s, vh = map(xp.get, gabbro.svd(xp.put(a), full))
    assert (u.shape, vh.shape) == (expected[0].shape, expected[2].shape)
    assert_close(s, expected[1])
    k = s.shape[-1]
    assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    assert_close(xp.get(gabbro.svd(xp.put(a), full, compute_uv=False)), s)


def test_failures_name_their_member(xp):
    a = positive_definite((3, 4, 4))
    b = a.copy()
    b[2, 1, 1] = -1
    with pytest.raises(gabbro.LinAlgError, match=r"order 2 of b .* matrix \[2\]"):
        gabbro.eigh(xp.put(a), xp.put(b))
    a[1, 0, 0] = np.nan
    for routine in gabbro.eigh, gabbro.svd:
        with pytest.raises(ValueError, match="infs or NaNs"):
            routine(xp.put(a))
        with pytest.raises(gabbro.LinAlgError, match=r"matrix \[1\] of the stack did not converge"):
            routine(xp.put(a), check_finite=False)


def test_larger_matrices_are_refused():
    with pytest.raises(ValueError, match="up to order 64, not 65"):
        gabbro.eigh(np.eye(65))
    with pytest.raises(ValueError, match="up to 4096 entries"):
        gabbro.svd(np.ones((512, 8)))
    assert_close(gabbro.svd(np.eye(512, 8), full_matrices=False)[1], np.ones(8))
