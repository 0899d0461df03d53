import numpy as np
import pytest
from samples import TYPES, assert_same, dense

import slant


@pytest.mark.parametrize("second", TYPES)
@pytest.mark.parametrize("first", TYPES)
def test_dot_conjugates_and_promotes_as_vdot_does(first, second):
    x, y = dense((9, 7), first), dense((9, 7), second, seed=1)
    expected = np.vdot(x, y).item()
    assert type(slant.dot(x, y)) is type(expected)
    assert slant.dot(x.T, y.T) == pytest.approx(expected, rel=1e-5)


def test_dot_takes_lists_and_the_wider_precision():
    assert slant.dot([1, 2], [3, 4]) == 11
    assert slant.dot(np.ones(1, "float32"), [1e-50]) == 1e-50


@pytest.mark.parametrize("size", [1, 1e-200, 1e200])
def test_norm_takes_any_magnitude(size):
    assert slant.norm([3j * size, 4 * size]) == pytest.approx(5 * size, rel=1e-15, abs=0)


@pytest.mark.parametrize("dtype", TYPES)
def test_axpby_works_in_place(dtype):
    x, y = dense((9, 7), dtype), dense((9, 7), dtype, seed=1)
    expected = 2 * x.real - 3 * y
    assert slant.axpby(2, x.real, -3, y) is y
    assert_same(y, expected)
    assert_same(slant.axpby(1, y, 2, y), 3 * expected)
    assert_same(slant.axpby(2, x, 0, np.full_like(x, np.nan)), 2 * x)


X = dense(8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: slant.dot(X, X[:5]), ValueError, "shape"),
        (lambda: slant.norm("x"), TypeError, "numbers"),
        (lambda: slant.axpby(1, X[:5], 1, X), ValueError, "shape"),
        (lambda: slant.axpby(1, X, 1, list(X)), TypeError, "y must be an array"),
        (lambda: slant.axpby(1j, X, 1, X), TypeError, "complex128"),
        (lambda: slant.axpby(1, X, 1, X.astype("float32")), TypeError, "float64"),
        (lambda: slant.axpby(1, X[:4], 1, X[::2]), ValueError, "contiguous"),
        (lambda: slant.axpby(1, X[1:], 1, X[:-1]), ValueError, "overlap"),
    ],
)
def test_bad_arguments_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
