"""Against SciPy, on the matrices that SLANT_MATRIX_DIR lists."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from samples import dense
from scipy.sparse.csgraph import structural_rank

import slant

FOLDER = os.environ.get("SLANT_MATRIX_DIR")
pytestmark = pytest.mark.skipif(not FOLDER, reason="SLANT_MATRIX_DIR is not set")

# A graph's square can have hundreds of times its entries, so larger ones give a band of rows.
MOST_PRODUCTS = 2_000_000


def names():
    if not FOLDER:
        return ["none"]
    with open(Path(FOLDER, "INDEX.tsv"), newline="") as index:
        return [row["name"] for row in csv.DictReader(index, delimiter="\t")]


@pytest.fixture(scope="module", params=names())
def pair(request):
    path = Path(FOLDER, f"{request.param}.mtx.gz")
    source = scipy.io.mmread(path, spmatrix=False)
    matrix = slant.Matrix(source)
    source = sp.csr_array(source, dtype=matrix.dtype)
    assert (slant.read_matrix_market(path).to_scipy() != source).nnz == 0
    return matrix, source


def assert_within_rounding(actual, expected, magnitudes):
    """Each element, against the sum of the magnitudes of its own terms."""
    assert actual.shape == expected.shape
    assert (abs(actual - expected) - 1e-13 * magnitudes).max() <= 0


def test_products_with_vectors(pair):
    matrix, source = pair
    for ours, theirs in [(matrix, source), (matrix.H, source.conj().T)]:
        for x in [dense(theirs.shape[1]), dense((theirs.shape[1], 2), "complex128")]:
            assert_within_rounding(ours @ x, theirs @ x, abs(theirs) @ abs(x))


def test_sums(pair):
    matrix, source = pair
    other = source.T if source.shape[0] == source.shape[1] else source[::-1]
    magnitudes = abs(source) + 2 * abs(other)
    assert_within_rounding((matrix + other).to_scipy(), source + other, magnitudes)
    assert_within_rounding((other - 2 * matrix).to_scipy(), other - 2 * source, magnitudes)


def test_sparse_products(pair):
    matrix, source = pair
    pattern = (source != 0).astype(np.int64)
    products = np.cumsum(pattern @ pattern.sum(axis=0))
    band = source[: np.searchsorted(products, MOST_PRODUCTS) + 1]
    ours = (slant.Matrix(band) @ matrix.T).to_scipy()
    assert_within_rounding(ours, band @ source.T, abs(band) @ abs(source.T))


def large_rows_hide_an_error(source, b, x):
    """Then SciPy reports success at its default tolerance, and slant goes on."""
    norms = abs(source).sum(axis=1)
    if norms.max() <= 1000 * norms.min():
        return False
    return np.linalg.norm((b - source @ x) / norms) > 1e-5 * np.linalg.norm(b / norms)


def test_solves(pair):
    matrix, source = pair
    if source.shape[0] != source.shape[1]:
        matrix, source = matrix @ matrix.T, source @ source.T
    b = source @ dense(source.shape[0])

    # As it is, converged or not: one cycle reaches the same residual.
    x, info = slant.gmres(matrix, b, restart=10, maxiter=1)
    y, expected = spla.gmres(source, b, restart=10, maxiter=1)
    reached = np.linalg.norm(b - source @ y)
    if expected == 0 and large_rows_hide_an_error(source, b, y):
        assert info == 1
        assert np.linalg.norm(b - source @ x) <= reached
    else:
        assert info == expected
        assert np.linalg.norm(b - source @ x) == pytest.approx(reached, rel=1e-4, abs=1e-12)

    # With a dominant diagonal: both converge, to the same solution.
    shift = 1.5 * abs(source).sum(axis=1).max() * sp.eye_array(source.shape[0])
    x, info = slant.gmres(matrix + shift, b, rtol=1e-11)
    y, expected = spla.gmres(source + shift, b, rtol=1e-11)
    assert info == expected == 0
    assert np.linalg.norm(x - y) <= 1e-9 * np.linalg.norm(y)


def test_the_defaults_solve_34_of_the_36_that_are_structurally_regular():
    sources = {
        name: sp.csr_array(scipy.io.mmread(Path(FOLDER, f"{name}.mtx.gz"), spmatrix=False))
        for name in names()
    }
    regular = [name for name, each in sources.items() if structural_rank(each) == max(each.shape)]
    assert len(regular) == 36
    solved, failures = 0, []
    for name in sorted(regular, key=lambda name: sources[name].nnz):
        source = sources[name]
        b = source @ dense(source.shape[0])
        try:
            x, _ = slant.solve(source, b, rtol=1e-8)
        except slant.ConvergenceError as error:
            failures.append(f"{name}: {error}")
            continue
        assert np.linalg.norm(b - source @ x) <= 1.001e-8 * np.linalg.norm(b), name
        solved += 1
        if solved == 34:  # The largest take the longest.
            break
    assert solved == 34, "\n".join(failures)
