"""New values reach the right positions, and every view and solver of the matrix."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from samples import assert_same, convection, dense, poisson, sparse

import slant

LAYOUTS = ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"]
B = dense(12)


def unsorted():
    """Each row's columns fall."""
    rising = convection(12, diagonal=4).tocsr()[:, ::-1].sorted_indices()
    return sp.csr_array((rising.data, 11 - rising.indices, rising.indptr))


def with_values(source, seed):
    changed = source.copy()
    changed.data = dense(source.nnz, source.dtype, seed)
    return changed


def test_a_source_that_scipy_has_sorted_does_not_scramble_the_matrix():
    source = unsorted()
    matrix, before = slant.Matrix(source), source.indices.copy()
    spla.spsolve(source, B)
    assert (source.indices != before).any()
    source.data *= 2
    with pytest.raises(ValueError, match="two orders"):
        matrix.update_values(source.data)
    assert_same(matrix, source / 2)
    matrix.update_values(source)
    assert_same(matrix, source)


@pytest.mark.parametrize(
    "source",
    [
        unsorted(),
        unsorted().tocsc(),
        unsorted().tocoo(),
        unsorted().tobsr((2, 2)),
        sp.dia_array((dense((2, 4)), [0, -1]), shape=(5, 4)),
    ],
)
@pytest.mark.parametrize("derive", [lambda a: a, slant.Matrix, slant.Matrix.copy])
def test_an_array_whose_order_could_be_mistaken_must_name_it(source, derive):
    matrix = derive(slant.Matrix(source))
    with pytest.raises(ValueError, match="two orders"):
        matrix.update_values(matrix.to_scipy().data)
    matrix.update_values(2 * matrix.to_scipy().data, order="sorted")
    assert_same(matrix, 2 * source)
    for factor in 3, 4:
        matrix.update_values(factor * source.data.ravel(), order="source")
        assert_same(matrix, factor * source)
    with pytest.raises(ValueError, match="99"):
        matrix.update_values(np.ones(99), order="source")


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_one_fall_or_repeat_in_any_row_is_a_second_order(base, dtype):
    def made_from(*columns):
        arrays = (np.array(each, dtype) + base for each in (columns, [0, 0, 2, 2, 4, 4]))
        return slant.Matrix.from_csr(np.ones(4), *arrays, (5, 2), base=base)

    made_from(0, 1, 0, 1).update_values(np.ones(4))
    for columns in (1, 0, 0, 1), (0, 1, 1, 0), (0, 0, 0, 1), (0, 1, 1, 1):
        with pytest.raises(ValueError, match="two orders"):
            made_from(*columns).update_values(np.ones(4))


@pytest.mark.parametrize("layout", ["csr", "coo", "dia", "dok", "lil"])
@pytest.mark.parametrize("order", [None, "sorted", "source"])
def test_a_sorted_source_has_one_order(layout, order):
    source = convection(12).tocsr()
    matrix, changed = slant.Matrix(source.asformat(layout)), with_values(source, 1)
    matrix.update_values(changed.data, order=order)
    assert_same(matrix, changed)


@pytest.mark.parametrize("first", LAYOUTS)
@pytest.mark.parametrize("second", [*LAYOUTS, "slant", "view"])
def test_a_sparse_update_may_have_any_format(first, second):
    source = sparse((12, 8), "complex64")
    matrix = slant.Matrix(source.asformat(first))
    view, pattern = matrix.H, matrix.nnz
    for seed in 1, 2:
        changed = with_values(source, seed)
        if second in LAYOUTS:
            matrix.update_values(changed.asformat(second))
        else:
            matrix.update_values(
                slant.Matrix(changed) if second == "slant" else slant.Matrix(changed.T).T
            )
        np.testing.assert_array_equal(matrix.toarray(), changed.toarray())
        assert_same(view @ B, changed.conj().T @ B)
    assert matrix.nnz == pattern


def test_a_sparse_update_is_held_to_the_pattern():
    matrix = slant.Matrix(sp.csr_array([[np.inf, 2, 0], [0, np.nan, 4]]))
    matrix.update_values(sp.coo_array(([1, 0, 2, 7], ([1, 0, 1, 0], [2, 2, 2, 1])), shape=(2, 3)))
    expected = sp.csr_array([[0.0, 7, 0], [0, 0, 3]])
    assert matrix.nnz == 4
    for given, keywords, error, message in [
        (sp.csr_array([[1, 0, 2], [0, 3, 4]]), {}, ValueError, r"\(0, 2\), outside"),
        (expected.T, {}, ValueError, "shape"),
        (1j * expected, {}, TypeError, "complex"),
        (slant.Matrix(1j * expected), {}, TypeError, "complex"),
        (expected, {"order": "sorted"}, TypeError, "order"),
        (np.ones(4), {"order": "csc"}, ValueError, "'sorted' or 'source'"),
    ]:
        with pytest.raises(error, match=message):
            matrix.update_values(given, **keywords)
        assert_same(matrix, expected)


def test_an_update_in_a_known_order_takes_no_device_memory():
    for source in poisson(30, 20), poisson(30, 20).tocsc():
        device = slant.Device.cpu()
        matrix = slant.Matrix(source, device=device, format="csr")
        matrix.update_values(source)
        ballast = [slant.Matrix(source, device=device, format="csr")]
        before = device.memory_use()
        matrix.update_values(2 * source)
        assert ballast[0].device.memory_use() == before
        assert_same(matrix, 2 * source)


@pytest.mark.parametrize("diagonal", [np.zeros(6), np.arange(6.0)])
def test_a_dia_source_keeps_the_zeros_of_its_main_diagonal(diagonal):
    source = sp.diags_array([np.ones(5), diagonal, np.ones(5)], offsets=[-1, 0, 1])
    matrix = slant.Matrix(source)
    assert matrix.nnz == source.nnz
    matrix.update_diagonal(dense(6))
    source.setdiag(dense(6))
    assert_same(matrix, source)


@pytest.mark.parametrize("shape", [(6, 6), (4, 7), (7, 4)])
def test_a_dia_source_keeps_any_diagonal_of_zeros(shape):
    def source(value):
        return sp.dia_array((np.outer([value, 1, value], np.ones(9)), [-2, 1, 3]), shape=shape)

    matrix = slant.Matrix(source(0))
    assert matrix.nnz == source(0).nnz
    matrix.update_values(source(5))
    assert_same(matrix, source(5))


def test_a_stencils_gaps_are_not_stored():
    assert slant.Matrix(poisson(9, 8).todia()).nnz == poisson(9, 8).nnz


@pytest.mark.parametrize("kind", [np.array, sp.dia_array, sp.lil_array, sp.dok_array])
def test_varying_diagonals_are_whole_in_a_source_that_lists_no_entries(kind):
    given = np.diag([1.0, 0, 3], 1)
    matrix = slant.Matrix(kind(given), varying_diagonals=[0, 1])
    assert matrix.nnz == 7
    matrix.update_diagonal(dense(4))
    assert_same(matrix.toarray(), given + np.diag(dense(4)))


@pytest.mark.parametrize("path", ["TH", "HT", "HTH", "THT", "THTH"])
def test_every_view_of_a_complex_matrix_sees_updates(path):
    source = convection(12, "complex128", diagonal=4).tocsr()
    view = matrix = slant.Matrix(source)
    for step in path:
        view = getattr(view, step)
    solver = slant.TGmres(view)

    def check():
        expected = source
        for step in path:
            expected = expected.T if step == "T" else expected.conj().T
        assert_same(view, expected)
        assert_same(view @ B, expected @ B)
        assert_same(B @ view, B @ expected)
        assert_same(view + matrix, expected + source)
        np.testing.assert_allclose(expected @ solver.solve(B)[0], B, atol=1e-9)

    check()
    source.data += dense(source.nnz, "complex128") / 3
    matrix.update_values(source.data)
    check()
    source.setdiag(5 + 1j * B)
    matrix.update_diagonal(source.diagonal())
    check()


def test_scaling_in_place_reaches_views_and_solvers():
    source = convection(12, "complex128", diagonal=4)
    matrix = slant.Matrix(source)
    adjoint, solver = matrix.H, slant.TGmres(matrix)
    matrix *= 3
    adjoint /= 2j
    assert_same(adjoint, 3 * source.conj().T / 2j)
    np.testing.assert_allclose(1.5j * source @ solver.solve(B)[0], B, atol=1e-9)
    real = slant.Matrix(convection(12))
    with pytest.raises(TypeError, match="in place"):
        real *= 1j


def assert_solves(solver, source):
    x, report = solver.solve(B)
    assert report.converged
    np.testing.assert_allclose(source @ x, B, atol=1e-9)


@pytest.mark.parametrize("layout", [*LAYOUTS, "dense"])
@pytest.mark.parametrize("precond", ["auto", "block-jacobi"])
def test_a_solver_follows_its_source(layout, precond):
    start = poisson(4, 3)
    source = start.toarray() if layout == "dense" else start.asformat(layout)
    made, swapped = (
        slant.TGmres(each, precond="auto" if layout == "dense" else precond)
        for each in (source, sp.eye_array(12))
    )
    swapped.set_operator(source)
    for _ in range(3):
        assert_solves(made, source)
        assert_solves(swapped, source)
        source *= 2


def test_a_solver_follows_a_change_of_symmetry_order_pattern_or_type():
    source = poisson(4, 3)
    solver = slant.TGmres(source)
    assert_solves(solver, source)
    source.data += dense(source.nnz)
    assert_solves(solver, source)
    source.data[1] = 0
    source.eliminate_zeros()
    assert_solves(solver, source)
    source.indices[1] = 11
    assert_solves(solver, source)
    source.data = source.data * (1 + 1j)
    assert_solves(solver, source)
    source.resize((13, 13))
    for _ in range(2):
        with pytest.raises(ValueError, match="made for"):
            solver.solve(B)


@pytest.mark.parametrize("swap", [False, True])
def test_a_solver_follows_its_preconditioner(swap):
    scales = np.arange(1.0, 13)
    inverse = sp.eye_array(12, format="csr")
    solver = slant.TGmres(sp.diags_array(scales), M=None if swap else inverse, history=0)
    if swap:
        solver.set_preconditioner(inverse)
    assert solver.solve(B, 0 * B)[1].iterations > 1
    inverse.data /= scales
    assert solver.solve(B, 0 * B)[1].iterations == 1


def test_a_result_and_its_copy_take_updates_apart_before_they_have_a_format():
    source = poisson(5, 4)
    A = slant.Matrix(source, format="csr")
    total = A + A
    copied = total.copy()
    total.update_values(3 * source.data)
    total *= 2
    assert_same(copied, 2 * source)
    assert_same(total - copied, 4 * source)
    x = np.arange(source.shape[1], dtype=float)
    np.testing.assert_array_equal(total @ x, 6 * source @ x)
