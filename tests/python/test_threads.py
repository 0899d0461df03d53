import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from samples import convection, dense, poisson

import slant
from slant import flow, kgs


def in_threads(work):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(work, range(4)))


def test_four_threads_get_the_serial_results():
    def work(seed):
        matrix = slant.Matrix(convection(3000, diagonal=2.5 + seed), allow_timing=False)
        b = dense(3000, seed=seed)
        simulation = kgs.Simulation(kgs.Options((48, 32), g=1 + seed))
        simulation.run(10)
        return (
            (matrix @ matrix.T + matrix) @ b,
            slant.gmres(matrix, b)[0],
            slant.TGmres(matrix).solve(b)[0],
            simulation.fields().psi,
        )

    np.testing.assert_equal(in_threads(work), [work(seed) for seed in range(4)])


def test_threads_that_share_a_matrix_never_see_half_an_update():
    size = 20000
    matrix, ones = slant.Matrix(sp.eye_array(size), format="dia"), np.ones(size)
    diagonals = [ones, np.linspace(1, 2, size)]

    def work(index):
        for step in range(40):
            if index == 0:
                matrix.update_values(diagonals[step % 2])
            y = [matrix @ ones, matrix.T @ ones, (matrix @ (1j * ones)).imag][step % 3]
            assert any(np.array_equal(y, each) for each in diagonals)
            assert np.isfinite(slant.gmres(matrix, ones, restart=2, maxiter=1)[0]).all()

    in_threads(work)


def test_threads_that_share_a_preconditioner_take_turns_with_its_matrix():
    source = poisson(60, 50)
    matrix, b = slant.Matrix(source), dense(3000)
    shared = slant.chebyshev(matrix)

    def work(index):
        solver = slant.TGmres(matrix, M=shared)
        for step in range(10):
            matrix.update_diagonal(4 + (index + step) * np.abs(b))
            assert np.isfinite(shared @ b).all()
            assert solver.solve(b)[1].converged

    in_threads(work)


def test_solves_that_need_two_matrices_in_either_order_do_not_deadlock():
    pair = [slant.Matrix(convection(200, diagonal=9)) for _ in range(2)]

    def work(index):
        a, m = pair[index % 2], pair[1 - index % 2]
        options = {"callback": lambda _: m @ dense(200), "callback_type": "pr_norm"}
        return [slant.gmres(a, dense(200), M=m, **options)[1] for _ in range(10)]

    assert in_threads(work) == [[0] * 10] * 4


@pytest.mark.parametrize("drive", [None, lambda t, _: time.sleep(1e-4) or t])
def test_threads_that_share_a_simulation_take_turns(drive):
    shared, serial = (kgs.Simulation(kgs.Options((32, 32)), drive=drive) for _ in range(2))
    in_threads(lambda _: shared.run(5, lambda run, _: run.fields()))
    serial.run(20)
    np.testing.assert_array_equal(shared.fields().psi, serial.fields().psi)


def test_threads_that_share_a_lattice_and_its_average_take_turns():
    shared, serial = (flow.Lattice((64, 500), seed=1) for _ in range(2))
    average = flow.Average(shared)
    in_threads(lambda _: [(shared.advance(20), average.sample()) for _ in range(10)])
    serial.advance(800)
    np.testing.assert_array_equal(shared.state(), serial.state())
    assert average.samples == 40


# Each would take minutes.
HARD = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(50000, 50000))
ENDLESS = {
    "gmres": lambda a: slant.gmres(a, np.ones(50000), rtol=0, maxiter=20000),
    "tgmres": lambda a: slant.TGmres(
        a, method="gmres", precond="none", rtol=0, max_iterations=400000
    ).solve(np.ones(50000)),
    "kgs": lambda _: kgs.Simulation(kgs.Options((64, 64))).run(400000),
    "kgs trials": lambda _: kgs.Simulation(kgs.Options((64, 64), accuracy=1e-4, horizon=1e4)),
    "flow": lambda _: flow.Lattice((100, 1000)).advance(10**8),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_long_calls_release_the_gil_and_answer_ctrl_c(name):
    matrix = slant.Matrix(HARD)
    ticks = []

    def tick_then_interrupt():
        for _ in range(100):
            time.sleep(0.002)
            ticks.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=tick_then_interrupt)
    thread.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            ENDLESS[name](matrix)
    finally:
        thread.join()
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - ticks[-1] < 3
    assert ticks[-1] - ticks[0] < 5, "the thread ran only when the solve looked for signals"
    np.testing.assert_array_equal(matrix @ np.ones(50000), HARD @ np.ones(50000))


def test_python_exits_cleanly_while_a_daemon_thread_multiplies():
    script = """
import threading, time, numpy, slant
matrix = slant.Matrix(numpy.eye(50))
def multiply():
    while True:
        matrix @ numpy.ones(50)
threading.Thread(target=multiply, daemon=True).start()
time.sleep(0.05)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_forked_child_multiplies_on_several_threads():
    script = """
import os, signal, numpy, scipy.sparse, slant
matrix = slant.Matrix(scipy.sparse.eye_array(300000), device=slant.Device.cpu(threads=2))
x = numpy.arange(300000.0)
matrix @ x
if (child := os.fork()) == 0:
    signal.alarm(30)
    os._exit(int((matrix @ x != x).any()))
assert (os.waitpid(child, 0)[1], (matrix @ x == x).all()) == (0, True)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr


def test_a_thread_with_a_small_stack_multiplies():
    script = """
import threading, numpy, scipy.sparse, slant
blocks = scipy.sparse.kron(scipy.sparse.eye_array(900), numpy.full((5, 5), 1j))
tiles, rows = (slant.Matrix(blocks, format=name) for name in ("indexbdia", "csr"))
threading.stack_size(128 << 10)
threading.Thread(target=lambda: print((tiles @ numpy.ones(4500)).sum(), (rows @ rows).nnz)).start()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, b"22500j 22500\n"), done.stderr


def test_a_solver_works_wherever_ctrl_c_stopped_a_loop_of_solves():
    solver, b = slant.TGmres(sp.eye_array(2)), np.ones(2)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for attempt in range(500):
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 1e-4 + attempt * 1e-7)
                while True:
                    solver.solve(b)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    np.testing.assert_allclose(solver.solve(b)[0], b)
