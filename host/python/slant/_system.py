"""What `solve` and `TGmres` make of their arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from slant import _core
from slant._device import Device, checked_device
from slant._following import Followed
from slant._operators import as_preconditioner, device_of, vector_type
from slant._preconditioners import jacobi, near_null_values
from slant._reports import Precond
from slant._scalars import DType, real_part

Strongest: TypeAlias = Literal["jacobi", "amg", "ilu", "lu"]
Callback: TypeAlias = Callable[[int, float], object]

DEFAULT_ITERATIONS = 10000
_DEFAULT_BLOCK_SIZE = 4


def _require_choice(name: str, value: str, names: object) -> None:
    if value not in get_args(names):
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(get_args(names))}")


class System:
    """A, and its preconditioner: the caller's M, or else a kind for the library to make."""

    def __init__(
        self, source: Followed, given: Followed | None, precond: str, block_size: int
    ) -> None:
        _require_choice("precond", precond, Precond)
        if given is not None and precond != "auto":
            raise ValueError(f"M is given, and precond is {precond!r} too; leave one out")
        self.source = source
        self.given = given
        self.precond = precond
        self.block_size = block_size
        self.a = a = source.operator
        self.m = None if given is None else as_preconditioner(given.operator, a)
        if precond == "block-jacobi":
            self.m = jacobi(a, block_size or _DEFAULT_BLOCK_SIZE)
        self.dtype = vector_type(a.dtype, self.m)
        self.has_copies = source.is_copy or (given is not None and given.is_copy)

    def preconditioner(self, dtype: DType) -> tuple[_core.Operator | _core.Matrix | None, str]:
        return (None, self.precond) if self.m is None else (self.m._on(dtype), "auto")

    def settings(
        self,
        method: str,
        strongest: str,
        restart: int,
        max_iterations: int,
        history: int,
        near_null: ArrayLike | None,
    ) -> _core.SolverSettings:
        _require_choice("strongest", strongest, Strongest)
        node_size = 0 if self.precond == "block-jacobi" else self.block_size
        vectors = near_null_values(near_null, self.a.shape[0])
        return _core.SolverSettings(
            method, strongest, restart, max_iterations, history, node_size, vectors
        )


def system_of(A: object, M: object, precond: str, block_size: int, device: Device | None) -> System:
    source = Followed(A, device_of(A, M) if device is None else checked_device(device), "A")
    a = source.operator
    if device is not None and a.device != device:
        raise ValueError(f"A is on {a.device!r}, but device is {device!r}")
    return System(source, None if M is None else Followed(M, a.device, "M"), precond, block_size)


def tolerance_for(dtype: DType, rtol: float | None) -> float:
    if rtol is not None:
        return rtol
    return 1e-5 if real_part(dtype) == np.float32 else 1e-10


def stops(callback: Callback, iteration: int, relative_residual: float) -> bool:
    """Calls it, and says whether it cancelled the solve."""
    try:
        callback(iteration, relative_residual)
    except StopIteration:
        return True
    return False
