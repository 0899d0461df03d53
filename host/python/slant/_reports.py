"""What a solver chose, and how a solve went."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from slant._arrays import Dense, on_host
from slant._errors import NumericalError

Method: TypeAlias = Literal[
    "auto", "gmres", "cg", "minres", "bicgstab", "cocg", "short-recurrence", "corrections"
]
Precond: TypeAlias = Literal[
    "auto", "none", "jacobi", "block-jacobi", "chebyshev", "fft", "amg", "ilu", "lu"
]


@dataclass(frozen=True)
class SolverChoice:
    """What each solve starts with."""

    method: Method
    preconditioner: Precond | Literal["custom"]
    reason: str


def _way(method: str, preconditioner: str) -> str:
    return method if preconditioner == "none" else f"{method} with {preconditioner}"


@dataclass(frozen=True)
class Attempt:
    """A way that a solve tried and left, or could not start."""

    method: Method
    preconditioner: Precond | Literal["custom"]
    iteration: int
    """Of the whole solve, when it was left."""
    relative_residual: float
    """The best until then."""
    outcome: str
    started: bool
    """False if the preconditioner could not be made. The way that was running then went on."""

    def __str__(self) -> str:
        way = _way(self.method, self.preconditioner) if self.started else self.preconditioner
        return (
            f"{way}, at iteration {self.iteration} and a "
            f"residual of {self.relative_residual:.2g}: {self.outcome}"
        )


@dataclass(slots=True)
class SolveReport:
    reason: Literal["converged", "iteration_limit", "stagnated", "not_finite", "cancelled"]
    iterations: int
    relative_residual: float
    """|b - A x| / |b|, recomputed from the x returned."""
    extrapolation_order: int
    """The past solutions that the start was extrapolated from; 0 for the guess."""
    short_recurrence: bool
    method: Method
    """What the solve ended with. It is not the choice if a stronger way took over."""
    preconditioner: Precond | Literal["custom"]
    polynomial_products: int
    """Those inside Chebyshev's polynomials, which do not count as iterations."""
    refreshed: bool
    """Whether a preconditioner that updates had left behind was first brought up to date."""
    row_scaled_residual: float
    """With each row divided by its norm; 0 unless those norms differ widely."""
    attempts: Sequence[Attempt]
    """In order. There are none if the solve ended with the way that it began with."""
    cause: str
    """What kept it from converging. Empty if it converged or was cancelled."""

    @property
    def converged(self) -> bool:
        return self.reason == "converged"

    def __str__(self) -> str:
        verdict = "converged" if self.converged else f"no convergence ({self.reason})"
        count = f"{self.iterations} iteration{'' if self.iterations == 1 else 's'}"
        summary = (
            f"{verdict} after {count}, ending in {_way(self.method, self.preconditioner)}, at a "
            f"residual of {self.relative_residual:.2g}"
        )
        if self.row_scaled_residual:
            summary += f" ({self.row_scaled_residual:.2g} with the rows scaled)"
        causes = [f"cause: {self.cause}"] if self.cause else []
        return "\n  ".join([summary, *causes, *(f"tried {each}" for each in self.attempts)])


def report_of(fields: tuple[Any, ...]) -> SolveReport:
    """From what the extension's solves return."""
    report = SolveReport(*fields)
    if report.attempts:
        report.attempts = [Attempt(*each) for each in fields[-2]]
    return report


class ConvergenceError(NumericalError):
    """`solve` did not converge. `x` is its best iterate, and `report` says what it tried."""

    __module__ = "slant"

    def __init__(self, x: Dense, report: SolveReport) -> None:
        super().__init__(str(report))
        self.x: Any = x
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        x = on_host(self.x)  # The process that loads it may have no GPU.
        return type(self), (x, self.report), self.__dict__ | {"x": x}
