"""`slant.solve`, and what it and `TGmres` say of a climb."""

import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from samples import TYPES, convection, dense, poisson

import slant

P = poisson(60, 50)
B = dense(3000)

# Its rows are shuffled, so it has no diagonal to speak of, and only factors serve it.
SHUFFLED = poisson(100, 100)[np.random.default_rng(0).permutation(10000)]
ONES = np.ones(10000)


def residual(source, b, x):
    return np.linalg.norm(b - source @ x) / np.linalg.norm(b)


@pytest.mark.parametrize(
    "kind",
    [slant.Matrix, sp.coo_matrix, sp.csc_array, spla.aslinearoperator, lambda s: s.toarray()],
)
@pytest.mark.parametrize("dtype", TYPES)
def test_it_takes_what_tgmres_takes(kind, dtype):
    source, b = convection(40, dtype), dense(40, dtype)
    x, report = slant.solve(kind(source), b)
    assert (x.dtype, report.converged, report.cause) == (dtype, True, "")
    assert residual(source, b, x) <= (2e-5 if dtype in ("float32", "complex64") else 1e-10)


def test_a_dense_array_shows_its_entries_and_b_may_be_a_list():
    x, report = slant.solve(np.array([[0, 1], [2, 0]]), [1j, 4], precond="lu")
    np.testing.assert_allclose(x, [2, 1j], atol=1e-12)
    assert report.preconditioner == "lu"


def test_it_heeds_a_guess_and_what_is_named():
    x, report = slant.solve(P, B, method="bicgstab", precond="block-jacobi", rtol=1e-6)
    assert (report.method, report.preconditioner) == ("bicgstab", "block-jacobi")
    assert 1e-9 < residual(P, B, x) <= 1e-6
    guess = x.copy()
    assert slant.solve(P, B, guess, rtol=1e-6)[1].iterations == 0
    assert slant.solve(P, B, guess, M=sp.eye_array(3000))[1].preconditioner == "custom"
    np.testing.assert_array_equal(guess, x)
    assert (
        slant.solve(P[:99, :99], B[:99], precond="block-jacobi", block_size=99)[1].iterations == 1
    )


def test_it_climbs_and_says_what_it_left():
    x, report = slant.solve(SHUFFLED, ONES, rtol=1e-8)
    assert residual(SHUFFLED, ONES, x) <= 1e-8
    assert report.preconditioner in ("ilu", "lu")
    lines = str(report).splitlines()
    first = next(each for each in report.attempts if each.started)
    assert first.preconditioner in ("none", "jacobi")
    assert 0 < first.iteration < report.iterations
    assert first.relative_residual > 1e-8
    assert lines[0].startswith(f"converged after {report.iterations} iterations")
    assert lines[1:] == [f"  tried {each}" for each in report.attempts]
    assert str(first).endswith(f": {first.outcome}")


def test_a_solver_keeps_its_rung_unless_it_may_not_climb():
    solver = slant.TGmres(SHUFFLED, rtol=1e-8)
    first, second = (solver.solve(b)[1] for b in (ONES, dense(10000)))
    assert first.attempts
    assert (second.attempts, second.preconditioner) == ([], first.preconditioner)
    held = slant.TGmres(SHUFFLED, strongest="jacobi", max_iterations=200).solve(ONES)[1]
    assert held.preconditioner in ("none", "jacobi")
    assert held.cause


def test_a_failure_has_its_cause_and_the_best_x_and_pickles():
    source = P.tolil()
    source[7, :] = 0
    with pytest.raises(slant.NumericalError, match=r"cause: .*row 7") as caught:
        slant.solve(source, B)
    caught.value.add_note("in step 3")
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert type(error) is slant.ConvergenceError
        assert (str(error), error.__notes__) == (str(caught.value.report), ["in step 3"])
        assert error.report == caught.value.report
        assert error.report.relative_residual == pytest.approx(residual(source, B, error.x))
        assert error.report.relative_residual < 1


def test_a_callback_may_cancel_or_raise():
    def raising(kind):
        def callback(iteration, _residual):
            if iteration == 3:
                raise kind

        return callback

    _, report = slant.solve(P, B, precond="none", callback=raising(StopIteration))
    assert (report.reason, report.iterations, report.cause) == ("cancelled", 3, "")
    with pytest.raises(KeyError):
        slant.solve(P, B, precond="none", callback=raising(KeyError))


@pytest.mark.parametrize(
    "solve", [slant.solve, lambda a, b, **options: slant.TGmres(a, **options).solve(b)]
)
def test_near_null_vectors_reach_multigrid(solve):
    signs = np.random.default_rng(1).choice([-1.0, 1.0], 6000)
    source = sp.diags_array(signs) @ sp.kron(P, sp.eye_array(2), "csr") @ sp.diags_array(signs)
    vectors = signs[:, None] * np.tile(np.eye(2), (3000, 1))
    told, untold = (
        solve(source, dense(6000), precond="amg", block_size=2, near_null=given)[1]
        for given in (vectors, None)
    )
    assert told.iterations < untold.iterations / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strongest": "fft"}, "one of jacobi, amg, ilu, lu"),
        ({"block_size": 7}, "does not divide"),
        ({"near_null": np.ones(5)}, "3000 elements"),
        ({"x0": np.ones(5)}, "x0"),
        ({"M": P, "precond": "lu"}, "leave one out"),
        ({"rtol": -1}, "tolerance"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        slant.solve(P, B, **options)


def test_the_bar_shows_set_ups_and_iterations_and_changes_nothing(capsys):
    pytest.importorskip("tqdm")
    matrix = slant.Matrix(SHUFFLED)
    plain, report = slant.solve(matrix, ONES)
    assert capsys.readouterr() == ("", "")
    np.testing.assert_array_equal(slant.solve(matrix, ONES, progress=True)[0], plain)
    out, shown = capsys.readouterr()
    assert out == ""
    kind = report.preconditioner
    assert 0 < shown.index(f"setting up {kind}") < shown.index(f"solving with {kind}")


SET_UPS = {
    "solve": lambda a: slant.solve(a, np.ones(a.shape[0]), precond="lu", max_iterations=10**9),
    "constructor": lambda a: slant.TGmres(a, precond="lu", max_iterations=10**9),
    "swap": lambda a: slant.TGmres(a, precond="none", max_iterations=10**9).set_preconditioner(
        "lu"
    ),
}


@pytest.mark.parametrize("name", SET_UPS)
def test_a_signal_is_answered_inside_a_set_up(name):
    """A signal that waited for the call to end would be handled only once."""
    matrix, handled = slant.Matrix(sp.kronsum(poisson(40, 40), poisson(40, 1))), []

    def interrupt_at_the_third(*_):
        handled.append(True)
        if len(handled) == 3:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 0.05)

    previous = signal.signal(signal.SIGALRM, interrupt_at_the_third)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            SET_UPS[name](matrix)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_threads_that_factorise_and_fork_do_not_deadlock():
    script = """
import os, threading, numpy, slant
from samples import poisson
a = slant.Matrix(poisson(250, 250))
solve = lambda: print(slant.solve(a, numpy.ones(62500), precond="lu", rtol=1e-8)[1].converged)
threads = [threading.Thread(target=solve) for _ in range(2)]
for thread in threads:
    thread.start()
while threads[0].is_alive():
    threads[0].join(0.05)
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
"""
    folder = os.path.dirname(__file__)
    script = f"import sys; sys.path.append({folder!r})" + script
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert done.stdout.count(b"True") == 2, done.stderr
