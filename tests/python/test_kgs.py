import dataclasses
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla

import slant
from slant import kgs

SMALL = kgs.Options((24, 16))


def test_a_run_without_coupling_is_crank_nicolson():
    box = [(0, 6.5), (-2, 3)]
    options = kgs.Options((12, 9), box=box, boundary="dirichlet", order=2, dt=0.02, a=0.7, g=0)
    x, y = kgs.coordinates(options)
    np.testing.assert_allclose(x.ravel(), 0.5 * np.arange(1, 13))
    psi, potential = np.asfortranarray(np.exp(-((x - 3) ** 2) - y**2 + 1j * x)), y**2
    simulation = kgs.Simulation(options, psi=psi, potential=potential)
    simulation.run(10)

    def second(n):
        return sp.diags_array([4.0, -8.0, 4.0], offsets=[-1, 0, 1], shape=(n, n))

    h = 0.7 * sp.kronsum(second(9), second(12)) - sp.diags_array((potential + 0 * x).ravel())
    system = (sp.eye_array(108) - 0.5j * options.dt * h).tocsc()
    expected = psi.ravel()
    for _ in range(10):
        expected = 2 * spla.spsolve(system, expected) - expected
    np.testing.assert_allclose(simulation.fields().psi, expected.reshape(12, 9), atol=1e-8)


def test_each_field_arrives_as_itself():
    psi = np.arange(5 * 6 * 7).reshape(5, 6, 7)
    simulation = kgs.Simulation(kgs.Options((5, 6, 7)), psi=psi, phi=2, phi_t=-psi)
    fields = simulation.fields()
    np.testing.assert_array_equal(fields.psi, psi.astype(complex), strict=True)
    np.testing.assert_array_equal(fields.phi, np.full(psi.shape, 2.0), strict=True)
    np.testing.assert_array_equal(fields.phi_t, -psi.astype(float), strict=True)
    assert simulation.options.problem == "custom"
    assert simulation.invariants().mass == pytest.approx((psi**2).sum() * 20**3 / psi.size)
    assert simulation.summary() == kgs.Summary(psi.max(), 2, None, None)


def test_an_exact_solution_reports_its_error():
    simulation = kgs.Simulation(kgs.Options((32, 32), problem="plane", order=4, dt=0.01))
    simulation.run(10)
    assert 0 < simulation.summary().error_psi < 1e-3
    assert simulation.resolution().sufficient


def test_the_callback_sees_each_step_and_can_end_the_run():
    seen = []

    def watch(run, report):
        seen.append((run.steps, run.fields().time))
        assert report.iterations_psi > 0
        assert report.residual_psi <= run.options.tolerance
        if run.steps == 3:
            raise StopIteration

    simulation = kgs.Simulation(SMALL)
    simulation.run(10, watch)
    assert seen == [(step, pytest.approx(step * SMALL.dt)) for step in (1, 2, 3)]
    with pytest.raises(ZeroDivisionError):
        simulation.run(10, lambda *_: 1 / 0)
    assert simulation.steps == 4


def test_a_checkpoint_keeps_every_option_and_bit(tmp_path):
    options = kgs.Options(
        (24, 16),
        problem="custom",
        box=((-4, 4), (-3, 5)),
        boundary="dirichlet",
        order=4,
        time_order=4,
        dt=0.01,
        a=0.6,
        g=0.7,
        c=0.8,
        m=0.9,
        epsilon=0.5,
        psi_damping=0.1,
        phi_damping=0.2,
        absorbing_layer=1.0,
        tolerance=1e-9,
        max_iterations=500,
        solver="gmres",
        preconditioner="chebyshev",
        format="csr",
        expected_steps=7,
    )
    x, y = kgs.coordinates(options)
    simulation = kgs.Simulation(options, psi=np.exp(-(x**2) - y**2), potential=x)
    simulation.run(3)
    path = tmp_path / "run.checkpoint"
    simulation.save_checkpoint(path, "ψ at rest")
    assert kgs.checkpoint_info(path) == kgs.CheckpointInfo(
        options, 3, "ψ at rest", kgs.Terms(potential=True)
    )
    resumed = kgs.Simulation.resume(str(path))
    simulation.run(3)
    resumed.run(3)
    np.testing.assert_array_equal(resumed.fields().psi, simulation.fields().psi)

    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"run\.checkpoint"):
        kgs.Simulation.resume(path)
    with pytest.raises(FileNotFoundError):
        simulation.save_checkpoint(tmp_path / "missing" / "run.checkpoint")


@pytest.mark.parametrize(
    ("changes", "arrays", "error", "message"),
    [
        ({"order": 3}, {}, ValueError, "3"),
        ({"dt": "small"}, {}, TypeError, "dt"),
        ({"grid": None}, {}, TypeError, "grid"),
        ({"box": (-1, 1)}, {}, TypeError, "box"),
        ({"boundary": "open"}, {}, ValueError, "periodic, dirichlet"),
        ({"problem": "plane"}, {"psi": 1}, ValueError, "custom"),
        ({}, {"psi": np.ones((16, 24))}, ValueError, "shape"),
        ({}, {"psi": np.ones(16)}, ValueError, "shape"),
        ({"order": kgs.MAX_ORDER + 2}, {}, ValueError, "18"),
        ({"dimensions": 3}, {}, ValueError, "dimensions is 3"),
        ({}, {"mask": 0}, ValueError, "mask"),
        ({}, {"drive": 1}, TypeError, "drive"),
        ({}, {"phi": 1j}, TypeError, "complex128"),
        ({}, {"psi": "gaussian"}, TypeError, "numbers"),
    ],
)
def test_bad_runs_are_refused(changes, arrays, error, message):
    with pytest.raises(error, match=message):
        kgs.Simulation(dataclasses.replace(SMALL, **changes), **arrays)


def test_jacobi_gives_the_same_fields_by_other_iterations():
    runs = [
        kgs.Simulation(dataclasses.replace(SMALL, preconditioner=kind))
        for kind in ("jacobi", "chebyshev")
    ]
    assert runs[0].step().iterations_psi > runs[1].step().iterations_psi
    assert runs[0].options.preconditioner == "jacobi"
    np.testing.assert_allclose(runs[0].fields().psi, runs[1].fields().psi, atol=1e-8)


def test_a_failed_solve_is_a_numerical_error_and_its_run_can_go_on(tmp_path):
    options = dataclasses.replace(SMALL, max_iterations=1, dt=1, preconditioner="none")
    simulation = kgs.Simulation(options)
    with pytest.raises(slant.NumericalError, match="step"):
        simulation.step()
    simulation.save_checkpoint(tmp_path / "failed")
    changes = {"tolerance": 1e-8, "max_iterations": 500, "preconditioner": "jacobi"}
    resumed = kgs.Simulation.resume(tmp_path / "failed", **changes)
    assert resumed.options == dataclasses.replace(simulation.options, **changes)
    with pytest.warns(kgs.AccuracyWarning):
        assert resumed.step().residual_psi <= 1e-8


@pytest.mark.filterwarnings("error")
def test_the_default_step_is_divided_as_the_problem_needs():
    options = kgs.Options((32,), problem="plane", m=30, time_order=2)
    simulation = kgs.Simulation(options)
    for copied in (pickle.loads(pickle.dumps(options)), simulation.options):
        assert kgs.Simulation(copied).step().inner_steps > 1
    simulation.run(50)
    assert (f"{options.dt}", simulation.time) == ("0.02", 1)
    assert simulation.summary().error_phi < 0.003
    assert simulation.accuracy().resolved
    assert 0 < simulation.accuracy().estimated_time_error < 0.01


def test_a_run_warns_once_of_each_cause_at_the_callers_line():
    simulation = kgs.Simulation(kgs.Options((8, 8), problem="plane", m=30, order=2, dt=0.02))
    with pytest.warns(kgs.AccuracyWarning) as caught:
        simulation.run(40)
        simulation.fields()
    accuracy = simulation.accuracy()
    assert ["dt is 0.02" in str(warning.message) for warning in caught] == [True, False]
    assert str(caught[1].message) == accuracy.space_warning
    assert {warning.filename for warning in caught} == {__file__}
    assert (accuracy.resolved, accuracy.inner_steps, accuracy.resolution.axis) == (False, 1, 1)


def test_a_packet_that_reaches_a_periodic_edge_is_noted():
    options = kgs.Options((5, 200), g=0)
    _, y = kgs.coordinates(options)
    simulation = kgs.Simulation(options, psi=np.exp(-((y - 2) ** 2) / 4 + 2j * y))
    assert simulation.accuracy().edge is None
    simulation.run(150)
    assert simulation.accuracy().edge == kgs.EdgeContact("psi", 1, pytest.approx(1.74, abs=0.1))
