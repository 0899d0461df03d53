"""Matrices and vectors that several test files use."""

import numpy as np
import scipy.sparse as sp

TYPES = ["float32", "float64", "complex64", "complex128"]


def dense(shape, dtype="float64", seed=0):
    rng = np.random.default_rng(seed)
    values = rng.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.uniform(-1, 1, shape)
    return values.astype(dtype)


def sparse(shape, dtype="float64", seed=0):
    return sp.csr_array(dense(shape, dtype, seed) * (dense(shape, seed=seed + 100) > 0.4))


def convection(size, dtype="float64", diagonal=2.5):
    """Not symmetric, and slow enough to converge that GMRES restarts."""
    upper = -0.7 + (0.2j if np.dtype(dtype).kind == "c" else 0)
    shape = (size, size)
    return sp.diags_array([-1.3, diagonal, upper], offsets=[-1, 0, 1], shape=shape).astype(dtype)


def poisson(*points, dtype="float64"):
    """Minus the Laplacian on a grid between walls, whose last axis is fastest."""
    lines = [sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n)) for n in points]
    return sp.csr_array(sp.kronsum(*lines[::-1], format="csr"), dtype=dtype)


def assert_same(actual, expected):
    """In shape, in type, and in value up to that type's rounding."""
    if hasattr(actual, "to_scipy"):
        actual, expected = actual.to_scipy().toarray(), expected.toarray()
    tolerance = 100 * np.finfo(expected.dtype).eps
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, strict=True)
