"""The sparse matrix."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import (
    Any,
    Literal,
    NoReturn,
    Protocol,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    cast,
    overload,
)

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike, NDArray

from slant import _core
from slant._arrays import (
    Dense,
    DenseLike,
    DeviceArray,
    SupportsDLPack,
    choose_device,
    empty,
    on_device,
    output,
    readable,
    writable,
)
from slant._device import Device
from slant._scalars import NAMES, DType, Factor, promoted, with_factors
from slant._storage import ADJOINT, AS_IS, TRANSPOSED, Storage

Format: TypeAlias = Literal["auto", "dia", "brcsd1", "brcsd2", "indexbdia", "csr", "sell"]
HostLike: TypeAlias = NDArray[Any] | Sequence[Any]
Out = TypeVar("Out", bound=SupportsDLPack)

_PLAIN_REALS = (int, float)


class Sparse(Protocol):
    """A SciPy or CuPy sparse matrix or array."""

    def tocsr(self) -> Any: ...


class MatrixOptions(TypedDict, total=False):
    """The keywords of every constructor; docs/python.md gives their meanings."""

    device: Device | None
    dtype: DTypeLike | None
    format: Format
    varying_diagonals: Sequence[int]
    expected_products: int
    allow_timing: bool


def is_sparse(operand: object) -> bool:
    return hasattr(operand, "tocsr")


def _store(
    shape: tuple[int, int],
    arrays: tuple[object, object, object],
    coo: bool,
    base: int,
    /,
    *,
    device: Device | None = None,
    dtype: DTypeLike | None = None,
    format: Format = "auto",
    varying_diagonals: Sequence[int] = (),
    expected_products: int = 1000,
    allow_timing: bool = True,
) -> Storage:
    wanted = None if dtype is None else np.dtype(dtype)
    if wanted is not None and wanted not in NAMES:
        raise TypeError(f"dtype is {wanted}; it must be one of {', '.join(NAMES.values())}")
    options = _core.MatrixOptions(format, varying_diagonals, expected_products, allow_timing)
    device = choose_device(device, *arrays)
    return Storage.from_arrays(device, shape, arrays, options, coo=coo, base=base, dtype=wanted)


def _sparse_arrays(source: Any) -> tuple[tuple[object, object, object], bool]:
    """Its values, columns and rows, and whether they are COO. CSR, CSC and COO keep the order of
    `data`, for updates. No step here changes `source`."""
    if source.format == "csr":
        data, indices = source.data, source.indices
        if scipy.sparse.issparse(source):  # SciPy allows spare room after the last entry.
            data, indices = data[: source.nnz], indices[: source.nnz]
        return (data, indices, source.indptr), False
    if source.format in ("coo", "csc"):
        listed = source.tocoo(copy=False)
        return (listed.data, listed.col, listed.row), True
    converted = source.tocsr(copy=True)
    converted.sum_duplicates()
    return _sparse_arrays(converted)


class Matrix:
    """A sparse matrix on one device, in the format that suits it.

    `source` is a SciPy or CuPy sparse matrix or array, another `Matrix`, or a dense NumPy array.
    It is copied, and repeated entries are summed. The device is by default where `source` is.
    """

    __slots__ = ("__weakref__", "_op", "_shape", "_storage")

    # Makes NumPy leave `x @ A` and `np.float64(2) * A` to this class.
    __array_ufunc__ = None

    def __init__(
        self, source: Sparse | Matrix | NDArray[Any], **options: Unpack[MatrixOptions]
    ) -> None:
        given: Any = source
        if isinstance(given, Matrix):
            options["device"] = options.get("device") or given.device
            given = given.to_scipy()
        elif not is_sparse(given) and not isinstance(given, np.ndarray):
            raise TypeError(f"a Matrix is made from a sparse matrix, not {type(given).__name__}")
        if len(given.shape) != 2:
            raise ValueError(f"the source has shape {given.shape}; it must have two dimensions")
        if isinstance(given, np.ndarray):
            given = scipy.sparse.csr_array(given)
        self._view(_store(given.shape, *_sparse_arrays(given), 0, **options), AS_IS)

    def _view(self, storage: Storage, op: int) -> Matrix:
        self._storage = storage
        self._op = op
        self._shape = storage.shape if op == AS_IS else (storage.shape[1], storage.shape[0])
        return self

    @staticmethod
    def _of(storage: Storage, op: int = AS_IS) -> Matrix:
        return Matrix.__new__(Matrix)._view(storage, op)

    @staticmethod
    def from_csr(
        data: DenseLike,
        indices: DenseLike,
        indptr: DenseLike,
        shape: tuple[int, int],
        *,
        base: int = 0,
        **options: Unpack[MatrixOptions],
    ) -> Matrix:
        """From arrays on the host or the GPU, whose indices count from `base`, 0 or 1."""
        return Matrix._of(_store(shape, (data, indices, indptr), False, base, **options))

    @staticmethod
    def from_coo(
        data: DenseLike,
        row: DenseLike,
        col: DenseLike,
        shape: tuple[int, int],
        *,
        base: int = 0,
        **options: Unpack[MatrixOptions],
    ) -> Matrix:
        """From arrays on the host or the GPU, whose indices count from `base`, 0 or 1."""
        return Matrix._of(_store(shape, (data, col, row), True, base, **options))

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    @property
    def ndim(self) -> int:
        return 2

    @property
    def dtype(self) -> DType:
        return self._storage.dtype

    @property
    def device(self) -> Device:
        return self._storage.device

    @property
    def nnz(self) -> int:
        """Entries after repeated ones are summed. Stored zeros count."""
        return self._storage.nnz()

    @property
    def format(self) -> Format:
        """Never "auto". A view gives that of the matrix that it views."""
        return cast(Format, self._storage.matrix().describe()[1])

    @property
    def storage_bytes(self) -> int:
        return self._storage.matrix().describe()[2]

    @property
    def T(self) -> Matrix:
        """The transpose, as a view that sees later updates."""
        return self._flipped(TRANSPOSED)

    @property
    def H(self) -> Matrix:
        """The conjugate transpose, as a view that sees later updates."""
        return self._flipped(ADJOINT if self.dtype.kind == "c" else TRANSPOSED)

    def _flipped(self, op: int) -> Matrix:
        if self._op in (AS_IS, op):
            return Matrix._of(self._storage, op - self._op)
        # The conjugate is the one case that has no view.
        entries = self._entries(self.dtype).transpose(op == ADJOINT)
        return self._result(entries, self._storage.shape, self.dtype)

    def to_scipy(self) -> Any:
        """A copy on the host, as a `scipy.sparse.csr_array` with sorted and unique columns."""
        stored = self._storage.to_scipy()
        if self._op == AS_IS:
            return stored
        return (stored.T.conj() if self._op == ADJOINT else stored.T).tocsr()

    def update_values(self, values: DenseLike) -> None:
        """Takes new values, from the host or the GPU. Their order is that of `data` for a matrix
        made from CSR, CSC or COO, and that of `to_scipy().data` for any other."""
        self._own_storage().update(values, diagonal_only=False)

    def update_diagonal(self, values: DenseLike) -> None:
        """Takes a new main diagonal, every entry of which must be in the pattern."""
        self._own_storage().update(values, diagonal_only=True)

    def _own_storage(self) -> Storage:
        if self._op != AS_IS:
            raise ValueError("this is a transposed view; update the matrix that it views")
        return self._storage

    @overload
    def dot(self, x: DenseLike, out: Out, *, alpha: Factor = 1, beta: Factor = 0) -> Out: ...
    @overload
    def dot(self, x: HostLike, out: None = None, *, alpha: Factor = 1) -> NDArray[Any]: ...
    @overload
    def dot(self, x: SupportsDLPack, out: None = None, *, alpha: Factor = 1) -> Any: ...
    def dot(self, x: Any, out: Any = None, *, alpha: Factor = 1, beta: Factor = 0) -> Any:
        """Returns alpha A x + beta out, for a dense x of one or two dimensions. With `out` it
        writes there and allocates nothing; with beta = 0, `out` is not read."""
        storage = self._storage
        device = storage.device
        x = on_device(device, x, "x")
        rows, cols = self._shape
        given = x.shape
        if given == (cols,):
            shape: tuple[int, ...] = (rows,)
        elif len(given) == 2 and given[0] == cols:
            shape = (rows, given[1])
        else:
            raise ValueError(f"a matrix of shape {self._shape} cannot multiply x of shape {given}")
        dtype = promoted(storage.dtype, x.dtype)
        if type(alpha) not in _PLAIN_REALS or type(beta) not in _PLAIN_REALS:
            dtype = with_factors(dtype, alpha, beta)
        if out is not None:
            y = output(device, out, shape)
        elif beta != 0:
            raise ValueError("beta scales out, which is not given")
        else:
            out = y = empty(device, shape[::-1], dtype).T
        count = 1
        if len(shape) == 2:  # A product for each column, so columns must be contiguous.
            x, y, count = x.T, y.T, shape[1]
        storage.acting_on(dtype).multiply(
            self._op, readable(x, dtype, "x"), writable(y, dtype, "out"), count, alpha, beta
        )
        return out

    def matvec(self, x: DenseLike) -> Any:
        """A x. With `rmatvec` and `rmatmat`, this makes it an operator for SciPy's solvers."""
        return self.dot(cast(Any, x))

    def rmatvec(self, x: DenseLike) -> Any:
        """Aᴴ x."""
        return self.H.dot(cast(Any, x))

    rmatmat = rmatvec

    @overload
    def __matmul__(self, other: Matrix | Sparse) -> Matrix: ...
    @overload
    def __matmul__(self, other: HostLike) -> NDArray[Any]: ...
    @overload
    def __matmul__(self, other: DeviceArray) -> DeviceArray: ...
    @overload
    def __matmul__(self, other: SupportsDLPack) -> Any: ...
    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray) or (right := self._operand(other)) is None:
            return self.dot(other)
        if self._shape[1] != right.shape[0]:
            raise ValueError(f"a matrix of shape {self._shape} cannot multiply {right.shape}")
        dtype = promoted(self.dtype, right.dtype)
        entries = self._entries(dtype).multiply(right._entries(dtype))
        return self._result(entries, (self._shape[0], right.shape[1]), dtype)

    @overload
    def __rmatmul__(self, other: Sparse) -> Matrix: ...
    @overload
    def __rmatmul__(self, other: DenseLike) -> Any: ...
    def __rmatmul__(self, other: Any) -> Any:
        if (left := self._operand(other)) is not None:
            return left @ self
        x: Dense = on_device(self.device, other, "x")
        if x.ndim not in (1, 2) or x.shape[-1] != self._shape[0]:
            raise ValueError(f"x of shape {x.shape} cannot multiply a matrix of {self._shape}")
        return self.T.dot(x.T).T

    def __add__(self, other: Matrix | Sparse) -> Matrix:
        return self._sum(self, self._operand(other), 1)

    def __radd__(self, other: Sparse) -> Matrix:
        return self._sum(self._operand(other), self, 1)

    def __sub__(self, other: Matrix | Sparse) -> Matrix:
        return self._sum(self, self._operand(other), -1)

    def __rsub__(self, other: Sparse) -> Matrix:
        return self._sum(self._operand(other), self, -1)

    def __mul__(self, factor: Factor) -> Matrix:
        if not isinstance(factor, (int, float, complex, np.number)):
            return NotImplemented
        dtype = promoted(self.dtype, np.result_type(self.dtype, factor))
        return self._result(self._entries(dtype).scale(complex(factor)), self._shape, dtype)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Factor) -> Matrix:
        if not isinstance(divisor, (int, float, complex, np.number)):
            return NotImplemented
        dtype = promoted(self.dtype, np.result_type(self.dtype, divisor))
        factor = 1 / (complex(divisor) if np.iscomplexobj(divisor) else float(divisor.real))
        return self._result(self._entries(dtype).scale(factor), self._shape, dtype)

    def __neg__(self) -> Matrix:
        return self * -1

    def __reduce__(self) -> NoReturn:
        # A copy would take `update_values` in another order than its original.
        raise TypeError("a Matrix is not pickled or copied; use A.to_scipy() or slant.Matrix(A)")

    def __repr__(self) -> str:
        return (
            f"<slant.Matrix of shape {self._shape} and {self.dtype}, "
            f"with {self.nnz} entries, on {self.device}>"
        )

    def _operand(self, other: Any) -> Matrix | None:
        if isinstance(other, Matrix):
            return other
        if not is_sparse(other):
            return None
        dtype = promoted(self.dtype, other.dtype)
        return Matrix(other, device=self.device, dtype=dtype, format="csr")

    def _sum(self, left: Matrix | None, right: Matrix | None, sign: int) -> Matrix:
        if left is None or right is None:
            return cast(Matrix, NotImplemented)
        if left.shape != right.shape:
            raise ValueError(f"matrices of shapes {left.shape} and {right.shape} cannot be added")
        dtype = promoted(left.dtype, right.dtype)
        return self._result(
            left._entries(dtype).add(right._entries(dtype), sign), left.shape, dtype
        )

    def _entries(self, dtype: DType) -> _core.Entries:
        return self._storage.entries(dtype, self._op)

    def _result(self, entries: _core.Entries, shape: tuple[int, int], dtype: DType) -> Matrix:
        options = _core.MatrixOptions("auto", (), 1000, True)
        return Matrix._of(Storage(entries, self.device, shape, dtype, options))


def read_matrix_market(path: str | os.PathLike[str], **options: Unpack[MatrixOptions]) -> Matrix:
    """Reads a Matrix Market file, plain or gzipped, in double precision unless `dtype` is given."""
    return Matrix.from_csr(*_core.read_matrix_market(path), **options)
