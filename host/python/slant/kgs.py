"""The Klein-Gordon-Schrödinger equations, on a 2D or 3D grid:

i psi_t + a Δpsi + (g phi - V) psi = 0
phi_tt - c² Δphi + m² phi = g |psi|²
"""

from __future__ import annotations

import dataclasses
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Literal, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from slant import _core
from slant._arrays import (
    DenseLike,
    Memory,
    choose_device,
    empty,
    memory_of,
    on_host_or,
    readable,
)
from slant._device import Device
from slant._options import Format

__all__ = [
    "Accuracy",
    "AccuracyWarning",
    "CheckpointInfo",
    "EdgeContact",
    "Fields",
    "Invariants",
    "Options",
    "Resolution",
    "Simulation",
    "StepReport",
    "Subdivided",
    "Summary",
    "checkpoint_info",
    "coordinates",
]

_COMPLEX = np.dtype(np.complex128)
_REAL = np.dtype(np.float64)
_Array = TypeVar("_Array")
_Preconditioner = Literal["auto", "none", "jacobi", "chebyshev", "fft"]


class AccuracyWarning(RuntimeWarning):
    """A run's steps are too long, or its grid is too coarse."""


class Subdivided(float):
    """A dt that is divided into as many inner steps as keep its error under 1% of each field."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Subdivided({self})"

    def __str__(self) -> str:
        return str(float(self))


_DEFAULT_STEP = Subdivided(0.02)


@dataclass(frozen=True)
class Options:
    grid: Sequence[int] = (256, 256)
    """Points on each of 2 or 3 axes."""
    _: KW_ONLY
    problem: Literal["collision", "plane", "soliton", "cnoidal", "custom"] | None = None
    """By default "custom" if a field is given, and else "collision"."""
    box: Sequence[tuple[float, float]] = ()
    """(low, high) for each axis; by default the problem's own, which is (-10, 10) for "custom"."""
    boundary: Literal["periodic", "dirichlet"] = "periodic"
    order: int = 2
    dt: float = _DEFAULT_STEP
    """A plain number is taken as it is, in one piece."""
    a: float = 0.5
    g: float = 1.0
    c: float = 1.0
    m: float = 1.0
    tolerance: float = 1e-10
    max_iterations: int = 10000
    solver: Literal["tgmres", "gmres"] = "tgmres"
    preconditioner: _Preconditioner = "auto"
    format: Format = "auto"
    expected_steps: int = 1000
    """Set-up spends only the time that this many can repay."""


@dataclass(frozen=True, eq=False)
class Fields(Generic[_Array]):
    """All at one time, each with the grid's shape."""

    time: float
    psi: _Array
    phi: _Array
    phi_t: _Array


@dataclass(slots=True)
class StepReport:
    """Over a step's inner steps: the sum of their iterations, and the worst of their residuals."""

    iterations_psi: int
    iterations_phi: int
    residual_psi: float
    residual_phi: float
    inner_steps: int = 1


@dataclass(frozen=True)
class Invariants:
    mass: float
    energy: float


@dataclass(frozen=True)
class Summary:
    max_abs_psi: float
    max_phi: float
    error_psi: float | None
    """In the maximum norm, where the exact solution is known."""
    error_phi: float | None


@dataclass(frozen=True)
class Resolution:
    """How well the grid resolves the fields, where it does so worst."""

    field: str
    axis: int
    points_per_wavelength: float
    points_needed: float

    @property
    def sufficient(self) -> bool:
        return self.points_per_wavelength >= self.points_needed


@dataclass(frozen=True)
class EdgeContact:
    """When a packet first reached the ends of a periodic axis."""

    field: str
    axis: int
    time: float


@dataclass(frozen=True)
class Accuracy:
    """How far a run can be trusted, from its start until now."""

    estimated_time_error: float
    """Relative, in the 2-norm, for the worse of psi and phi."""
    estimated_space_error: float
    """The same, from the stencil alone."""
    inner_steps: int
    resolution: Resolution
    """The first that fell short, or else the present one."""
    edge: EdgeContact | None
    time_warning: str
    """The cause and what to do; empty where all is well."""
    space_warning: str

    @property
    def resolved(self) -> bool:
        return not (self.time_warning or self.space_warning)


@dataclass(frozen=True)
class CheckpointInfo:
    options: Options
    steps: int
    note: str


def _with_problem(options: Options, has_fields: bool) -> Options:
    if not isinstance(options, Options):
        raise TypeError(f"options must be a slant.kgs.Options, not {type(options).__name__}")
    default: Literal["custom", "collision"] = "custom" if has_fields else "collision"
    return dataclasses.replace(options, problem=options.problem or default)


def _options_from(found: dict[str, Any]) -> Options:
    found.update(grid=tuple(found["grid"]), box=tuple(found["box"]))
    if found.pop("subdivided"):
        found["dt"] = Subdivided(found["dt"])
    return Options(**found)


def coordinates(options: Options) -> tuple[NDArray[np.float64], ...]:
    """x, y and, in 3D, z, shaped so that they broadcast to the grid."""
    axes = _core.kgs_axes(_with_problem(options, has_fields=True))
    lines = (first + spacing * np.arange(points) for points, first, spacing in axes)
    return tuple(np.meshgrid(*lines, indexing="ij", sparse=True))


def checkpoint_info(path: str | os.PathLike[str]) -> CheckpointInfo:
    """Checks and reads a checkpoint's header alone."""
    options, steps, note = _core.checkpoint_info(path)
    return CheckpointInfo(_options_from(options), steps, note.decode(errors="replace"))


class Simulation:
    """A run. The arrays are copied, and one that is left out is zero. Each has the grid's shape;
    on the host, it may be a scalar or have axes of length 1. The device defaults to theirs.
    """

    def __init__(
        self,
        options: Options,
        *,
        psi: DenseLike | None = None,
        phi: DenseLike | None = None,
        phi_t: DenseLike | None = None,
        potential: DenseLike | None = None,
        device: Device | None = None,
    ) -> None:
        options = _with_problem(options, any(field is not None for field in (psi, phi, phi_t)))
        grid = tuple(points for points, _, _ in _core.kgs_axes(options))
        chosen = choose_device(device, psi, phi, phi_t, potential)

        def on_grid(given: DenseLike | None, name: str) -> Memory | None:
            if given is None:
                return None
            array = on_host_or(chosen, given, name)
            if isinstance(array, np.ndarray) and _spreads_over(array.shape, grid):
                array = np.broadcast_to(array, grid)
            if array.shape != grid:
                raise ValueError(f"{name} has shape {array.shape}, but the grid is {grid}")
            return readable(array, _COMPLEX if name == "psi" else _REAL, name)

        named = {"psi": psi, "phi": phi, "phi_t": phi_t, "potential": potential}
        inputs = tuple(on_grid(given, name) for name, given in named.items())
        self._adopt(_core.Run.start(chosen._queue, options, inputs), chosen)

    def _adopt(self, run: _core.Run, device: Device) -> Simulation:
        self._run = run
        self._device = device
        self._options = _options_from(run.options())
        self._warned_of_time = self._warned_of_space = False
        return self

    @staticmethod
    def resume(
        path: str | os.PathLike[str],
        *,
        device: Device | None = None,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        preconditioner: _Preconditioner | None = None,
    ) -> Simulation:
        """Goes on from a checkpoint, by default on the CPU, and with the options that it had."""
        device = choose_device(device)
        run = _core.Run.resume(device._queue, path, tolerance, max_iterations, preconditioner)
        return Simulation.__new__(Simulation)._adopt(run, device)

    @property
    def options(self) -> Options:
        return self._options

    @property
    def device(self) -> Device:
        return self._device

    @property
    def steps(self) -> int:
        return self._run.steps()

    @property
    def time(self) -> float:
        return self._run.time()

    def step(self) -> StepReport:
        """Advances by dt. Raises `NumericalError`, with the step and the cause, if it cannot."""
        return self._step()

    def _step(self) -> StepReport:
        found = self._run.step()
        in_time, in_space = found[5:]
        if not (in_time or self._warned_of_time) or not (in_space or self._warned_of_space):
            self._warn()
        return StepReport(*found[:5])

    def _warn(self) -> None:
        """Once for each cause, at the line that called the public method two frames up."""
        found = self.accuracy()
        news = (
            "" if self._warned_of_time else found.time_warning,
            "" if self._warned_of_space else found.space_warning,
        )
        self._warned_of_time |= bool(found.time_warning)
        self._warned_of_space |= bool(found.space_warning)
        for message in filter(None, news):
            warnings.warn(message, AccuracyWarning, stacklevel=4)

    def run(
        self, steps: int, callback: Callable[[Simulation, StepReport], object] | None = None
    ) -> None:
        """Takes this many more steps, and calls `callback(simulation, report)` after each. The
        callback may raise `StopIteration` to end the run early."""
        if steps < 0:
            raise ValueError(f"steps is {steps}; it cannot be negative")
        for _ in range(steps):
            report = self._step()
            try:
                if callback is not None:
                    callback(self, report)
            except StopIteration:
                return

    def fields(self) -> Fields[NDArray[Any]]:
        """Copies on the host. They cost one solve, and do not change the trajectory."""
        return self._fields_on(Device.cpu())

    def device_fields(self) -> Fields[Any]:
        """The same on the simulation's device: on a GPU, each is a `DeviceArray`."""
        return self._fields_on(self._device)

    def _fields_on(self, device: Device) -> Fields[Any]:
        grid = tuple(self._options.grid)
        psi, phi, phi_t = (empty(device, grid, dtype) for dtype in (_COMPLEX, _REAL, _REAL))
        time = self._run.copy_fields(memory_of(psi), memory_of(phi), memory_of(phi_t))
        if time > 0:  # The steps since the run last looked may have lost the resolution.
            self._warn()
        return Fields(time, psi, phi, phi_t)

    def invariants(self) -> Invariants:
        return Invariants(*self._run.invariants())

    def summary(self) -> Summary:
        return Summary(*self._run.summary())

    def resolution(self) -> Resolution:
        return Resolution(*self._run.resolution())

    def accuracy(self) -> Accuracy:
        in_time, in_space, inner_steps, resolution, edge, *messages = self._run.accuracy()
        contact = None if edge is None else EdgeContact(*edge)
        return Accuracy(in_time, in_space, inner_steps, Resolution(*resolution), contact, *messages)

    def save_checkpoint(self, path: str | os.PathLike[str], note: str = "") -> None:
        """Writes all that `resume` needs. The file is replaced whole or not at all."""
        self._run.save(path, note)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Simulation is not pickled or copied; use save_checkpoint and resume")


def _spreads_over(shape: tuple[int, ...], grid: tuple[int, ...]) -> bool:
    """Only a scalar may have fewer axes: a bare line would silently run along the last."""
    if len(shape) != len(grid):
        return not shape
    return all(length in (1, points) for length, points in zip(shape, grid, strict=True))
