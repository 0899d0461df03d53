"""What a matrix and its transposed views share."""

from __future__ import annotations

import threading
import weakref
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from slant import _core
from slant._arrays import Dense, Memory, on_host, on_host_or, readable
from slant._device import Device
from slant._scalars import DType, computed_as, real_part

MAX_DIMENSION = 2**31 - 1

# slant::Op
AS_IS, TRANSPOSED, ADJOINT = range(3)

# For a matrix that is only an operand of arithmetic, so that no format is chosen or timed.
_PLAIN = _core.MatrixOptions("csr", (), 0, False)

# For a transposed copy. No option could pin a choice that it made by timing.
_UNTIMED = _core.MatrixOptions("auto", (), 1000, False)


def _flat(device: Device, array: object, name: str) -> Dense:
    found = on_host_or(device, array, name)
    if found.ndim != 1:
        raise ValueError(f"{name} has shape {found.shape}, but it must have one dimension")
    return found


def _indices(device: Device, array: object, name: str) -> Memory:
    found = _flat(device, array, name)
    if found.dtype.kind not in "iu" and found.shape != (0,):
        raise TypeError(f"{name} holds {found.dtype}, but indices must be integers")
    dtype = np.dtype(np.int32 if found.dtype == np.int32 else np.int64)
    if isinstance(found, np.ndarray):
        found = found.astype(dtype, copy=False)
    return readable(found, dtype, name)


class Storage:
    """The result of arithmetic stays as its entries until a product needs a format, so that the
    terms of a longer expression are never stored."""

    def __init__(
        self,
        held: _core.Matrix | _core.Entries,
        device: Device,
        shape: tuple[int, int],
        dtype: DType,
        options: _core.MatrixOptions,
    ) -> None:
        self.device = device
        self.shape = shape
        self.dtype = dtype
        self.options = options
        self._held = held
        self._acting_on: dict[tuple[DType, int], _core.Matrix] = {}
        self._copies = weakref.WeakValueDictionary[tuple[DType, int], _core.Matrix]()
        self._lock = threading.RLock()

    @staticmethod
    def from_arrays(
        device: Device,
        shape: tuple[int, int],
        arrays: tuple[object, object, object],
        options: _core.MatrixOptions,
        *,
        coo: bool = False,
        base: int = 0,
        dtype: DType | None = None,
    ) -> Storage:
        """`arrays` are the values, the columns, and the rows or their offsets."""
        if len(shape) != 2 or not all(0 <= length <= MAX_DIMENSION for length in shape):
            raise ValueError(f"the shape is {shape}; it must be two lengths up to {MAX_DIMENSION}")
        values = _flat(device, arrays[0], "data")
        columns = _indices(device, arrays[1], "col" if coo else "indices")
        rows = _indices(device, arrays[2], "row" if coo else "indptr")
        dtype = computed_as(values.dtype) if dtype is None else dtype
        data = readable(values, dtype, "data")
        held = _core.Matrix.from_arrays(
            device._queue, shape, coo, rows, columns, data, base, options
        )
        return Storage(held, device, (int(shape[0]), int(shape[1])), dtype, options)

    def matrix(self) -> _core.Matrix:
        with self._lock:
            if isinstance(self._held, _core.Entries):
                self._held = self._held.store(self.options)
            return self._held

    def acting_on(self, dtype: DType, op: int = AS_IS) -> _core.Matrix:
        """Itself, or a copy for a transpose or for vectors of another precision. An update
        refreshes the copies that a solver or an operator holds, and drops the rest."""
        found = self._acting_on.get((dtype, op))
        if found is None:
            with self._lock:
                needed = dtype if self.dtype.kind == "c" else real_part(dtype)
                own = needed == self.dtype and op == AS_IS
                found = self.matrix() if own else self._copy(needed, op)
                self._acting_on[dtype, op] = found
        return found

    def _copy(self, dtype: DType, op: int) -> _core.Matrix:
        found = self._copies.get((dtype, op))
        if found is None:
            found = self.entries(dtype, op).store(self.options if op == AS_IS else _UNTIMED)
            self._copies[dtype, op] = found
        return found

    def entries(self, dtype: DType, op: int) -> _core.Entries:
        held = self._held
        if dtype != self.dtype:
            arrays = held.to_csr()[:3]
            held = Storage.from_arrays(self.device, self.shape, arrays, _PLAIN, dtype=dtype)._held
        entries = held if isinstance(held, _core.Entries) else held.entries()
        return entries if op == AS_IS else entries.transpose(op == ADJOINT)

    def nnz(self) -> int:
        held = self._held
        return held.nnz() if isinstance(held, _core.Entries) else held.describe()[0]

    def update(self, values: object, *, diagonal_only: bool) -> None:
        name = "the diagonal" if diagonal_only else "values"
        given = _flat(self.device, values, name)
        data = readable(given, self.dtype, name)
        with self._lock:
            self._acting_on = {}
            self.matrix().update(data, diagonal_only)
            if self._copies:
                self._refresh_copies(given if diagonal_only else None)

    def _refresh_copies(self, diagonal: Dense | None) -> None:
        """From the whole matrix, unless only its diagonal has changed."""
        for (dtype, op), copy in list(self._copies.items()):
            if diagonal is None:
                copy.assign(self.entries(dtype, op))
                continue
            values = diagonal
            if dtype != self.dtype or op == ADJOINT:
                stored = on_host(diagonal).astype(self.dtype, copy=False)
                values = stored.conj() if op == ADJOINT else stored
            copy.update(readable(values, dtype, "the diagonal"), True)

    def to_scipy(self) -> Any:
        data, indices, offsets, shape = self._held.to_csr()
        indptr: NDArray[Any] = offsets.astype(np.int32) if len(data) < 2**31 else offsets
        return scipy.sparse.csr_array((data, indices, indptr), shape=shape)
