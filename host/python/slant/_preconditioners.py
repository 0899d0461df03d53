"""Approximate inverses, which follow the updates of their matrix."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from slant import _core
from slant._matrix import Matrix
from slant._operators import Acting, Operator, as_operator
from slant._scalars import NAMES, DType

_Option = TypeVar("_Option")


def _preconditioner(
    build: Callable[[Acting, str, _Option], _core.Operator], given: object, option: _Option
) -> Operator:
    if not isinstance(given, (Matrix, Operator)):
        raise TypeError(f"A must be a slant.Matrix or a shifted one, not {type(given).__name__}")
    a = as_operator(given, None, "A")

    @functools.cache
    def make(dtype: DType) -> _core.Operator:
        return build(a._on(dtype), NAMES[dtype], option)

    make(a.dtype)  # A matrix that it cannot serve is refused here, rather than in a solve.
    return Operator(make, a.device, a.shape[0], a.dtype)


def jacobi(A: Matrix | Operator, block_size: int = 1) -> Operator:
    """The inverse of A's diagonal blocks, of 1 to 128 rows. None may be singular."""
    return _preconditioner(_core.Operator.jacobi, A, block_size)


def chebyshev(A: Matrix | Operator, degree: int | None = None) -> Operator:
    """Chebyshev's polynomial, in single precision. Its degree, from 2, by default follows from the
    spectrum. A must be a multiple of H + iE, with H Hermitian and E real and diagonal, where either
    E or H's diagonal has one sign throughout."""
    return _preconditioner(_core.Operator.chebyshev, A, 0 if degree is None else degree)


def fft_inverse(A: Matrix | Operator, grid: Sequence[int] = ()) -> Operator:
    """The inverse, by transforms in single precision, of a constant stencil near A. That must be a
    symmetric stencil along the axes of a 2D or 3D grid, plus any diagonal. `grid` has the points on
    each axis, the last fastest; by default the matrix shows them."""
    return _preconditioner(_core.Operator.fft_inverse, A, tuple(grid))
