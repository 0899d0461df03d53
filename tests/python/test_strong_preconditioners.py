"""Multigrid and the factorisations, as Python reaches them."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from samples import dense, poisson

import slant

P = poisson(60, 50)
B = dense(3000)
KINDS = ["amg", "ilu", "lu"]


def iterations(solver, source, b=B):
    x, report = solver.solve(b, np.zeros(len(b)))
    assert np.linalg.norm(b - source @ x) <= 1.001e-10 * np.linalg.norm(b)
    return report.iterations


@pytest.mark.parametrize("kind", KINDS)
def test_named_or_given_they_shorten_a_solve(kind):
    a = slant.Matrix(P)
    plain = iterations(slant.TGmres(a, precond="none"), P)
    for solver in slant.TGmres(a, precond=kind), slant.TGmres(a, M=getattr(slant, kind)(a)):
        assert solver.choice.preconditioner == kind
        assert iterations(solver, P) < plain / 5


@pytest.mark.parametrize("kind", KINDS)
def test_a_real_matrix_serves_complex_vectors(kind):
    a = slant.Matrix(P)
    assert iterations(slant.TGmres(a, M=getattr(slant, kind)(a)), P, B + 1j * B[::-1]) < 40


@pytest.mark.parametrize("kind", KINDS)
def test_scipy_takes_them_as_m(kind):
    m = getattr(slant, kind)(slant.Matrix(P))
    x, info = spla.gmres(P, B, M=m, rtol=1e-6, restart=20, maxiter=3)
    assert info == 0
    assert np.linalg.norm(B - P @ x) <= 1e-6 * np.linalg.norm(B)


def test_multigrid_is_kept_when_minres_stalls():
    source = sp.csr_array(P - 0.05 * sp.eye_array(3000))
    _, report = slant.TGmres(slant.Matrix(source), precond="amg").solve(B)
    assert report.converged
    assert (report.method, report.preconditioner) == ("gmres", "amg")


def test_lu_follows_an_update():
    a = slant.Matrix(P)
    inverse = slant.lu(a)
    a.update_diagonal(P.diagonal() + 1)
    np.testing.assert_allclose((P + sp.eye_array(3000)) @ (inverse @ B), B, atol=1e-10)


@pytest.mark.parametrize(("kind", "method"), [("lu", "auto"), ("amg", "cocg")])
def test_they_gain_a_symmetry_with_their_matrix(kind, method):
    symmetric = sp.csr_array(P)
    a = slant.Matrix(symmetric + 2 * sp.tril(symmetric, format="csr"))
    m = getattr(slant, kind)(a)
    a.update_values(symmetric.data)
    assert iterations(slant.TGmres(a, M=m, method=method), P) < 20


def test_ilu_heeds_its_options():
    a = slant.Matrix(P)
    rough, fine = (slant.ilu(a, drop_tolerance=tolerance) for tolerance in (0.1, 1e-6))
    assert iterations(slant.TGmres(a, M=fine), P) < iterations(slant.TGmres(a, M=rough), P) / 3
    with pytest.raises(ValueError, match="fill limit is 0"):
        slant.ilu(a, fill_limit=0)


def test_a_cycle_serves_a_matrix_near_the_top_of_the_range():
    plain, huge = (slant.amg(slant.Matrix(scale * P)) for scale in (1, 1e300))
    expected = plain @ B
    error = 1e304 * (huge @ (1e-4 * B)) - expected
    assert np.linalg.norm(error) <= 1e-4 * np.linalg.norm(expected)


def test_near_null_vectors_are_columns():
    # Scaled like this, the constants are no longer smooth for either of a node's unknowns.
    signs = np.random.default_rng(1).choice([-1.0, 1.0], 6000)
    source = sp.diags_array(signs) @ sp.kron(P, sp.eye_array(2), "csr") @ sp.diags_array(signs)
    vectors = signs[:, None] * np.tile(np.eye(2), (3000, 1))
    a, b = slant.Matrix(source), dense(6000)
    told, untold = (slant.amg(a, block_size=2, near_null=given) for given in (vectors, None))
    slow = iterations(slant.TGmres(a, M=untold), source, b)
    assert iterations(slant.TGmres(a, M=told), source, b) < slow / 2
    with pytest.raises(ValueError, match=r"shape \(2, 6000\)"):
        slant.amg(a, block_size=2, near_null=vectors.T)
    with pytest.raises(TypeError, match="not list"):
        slant.amg([[1]], near_null=[1])


def test_a_child_factorises_whatever_its_parent_was_doing():
    script = """
import os, signal, threading, numpy, scipy.sparse as sp, slant
line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(150, 150))
small, large = slant.Matrix(numpy.eye(3)), slant.Matrix(sp.kronsum(line, line))
slant.lu(small)
busy = threading.Thread(target=slant.lu, args=[large])
busy.start()
while busy.is_alive():
    child = os.fork()
    if child == 0:
        signal.alarm(20)
        slant.lu(small)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr


def test_superlu_is_loaded_only_for_a_factorisation():
    script = """
import pathlib, numpy, slant
loaded = lambda: "libsuperlu" in pathlib.Path("/proc/self/maps").read_text()
a = slant.Matrix(numpy.eye(3))
slant.TGmres(a).solve(numpy.ones(3))
before = loaded()
slant.lu(a)
print(before, loaded())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.stdout == b"False True\n", done.stderr
