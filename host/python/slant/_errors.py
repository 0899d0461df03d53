"""The failures that no built-in exception names."""


class DeviceError(RuntimeError):
    """There is no such GPU, or a CUDA call failed."""

    __module__ = "slant"


class NumericalError(ArithmeticError):
    """A time step met a NaN, or a solve failed."""

    __module__ = "slant"


class ParseError(ValueError):
    """A file's contents are wrong, at `line`, which counts from 1."""

    __module__ = "slant"

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line
