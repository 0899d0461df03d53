"""Chosen schemes, and open, driven and masked runs."""

import dataclasses
import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slant import kgs

LINE = kgs.Options((16,), g=0, dt=0.01, time_order=4)
(X,) = kgs.coordinates(LINE)


def test_an_accuracy_chooses_the_scheme_and_the_grid():
    asked = kgs.Options(problem="soliton", dimensions=1, accuracy=1e-5, horizon=1, step_multiple=3)
    trials = set()
    simulation = kgs.Simulation(asked, trial_callback=lambda trial, _: trials.add(trial))
    chosen = simulation.options
    assert None not in (chosen.order, chosen.time_order, chosen.tolerance)
    steps = round(1 / chosen.dt)
    assert (len(chosen.grid), steps % 3, min(trials)) == (1, 0, 1)
    simulation.run(steps)
    assert simulation.summary().error_psi < 1e-5 * simulation.summary().max_abs_psi
    assert 0 < simulation.accuracy().estimated_error < 1e-5
    assert simulation.format != "auto"
    assert simulation.format_reason
    with pytest.raises(ZeroDivisionError):
        kgs.Simulation(asked, trial_callback=lambda *_: 1 / 0)


def test_a_grid_that_is_left_out_follows_the_other_options():
    usual = pickle.loads(pickle.dumps(kgs.Options()))
    assert usual.grid == (256, 256)
    accurate = dataclasses.replace(usual, accuracy=kgs.DEFAULT_ACCURACY, dimensions=3)
    assert accurate.grid == (0, 0, 0)
    with pytest.raises(ValueError, match="name it"):
        kgs.Simulation(accurate, potential=1)
    assert kgs.Simulation(kgs.Options(dimensions=1)).fields().psi.ndim == 1


def test_uniform_fields_decay_and_swing_as_their_equations_say():
    options = dataclasses.replace(LINE, epsilon=0.5, psi_damping=0.3, phi_damping=0.4)
    simulation = kgs.Simulation(options, psi=1, phi=1, phi_t=-0.2, potential=2 - 0.5j)
    before = simulation.invariants()
    simulation.run(50)
    fields, after = simulation.fields(), simulation.invariants()
    assert_allclose(fields.psi, np.exp(-(0.8 + 2j) * 0.5), rtol=1e-6)
    assert_allclose(fields.phi, np.exp(-0.1) * np.cos(np.sqrt(16 - 0.04) * 0.5), rtol=1e-6)
    assert after.mass - after.mass_added == pytest.approx(before.mass)
    assert after.energy - after.energy_added == pytest.approx(before.energy)


def test_an_absorbing_layer_takes_a_packet_away():
    options = kgs.Options((128,), g=0, dt=0.05, time_order=4, absorbing_layer=4)
    (x,) = kgs.coordinates(options)
    simulation = kgs.Simulation(options, psi=np.exp(-(x**2) / 4 + 3j * x))
    mass = simulation.invariants().mass
    simulation.run(140)
    assert simulation.invariants().mass < 0.01 * mass


def test_a_signed_distance_is_not_taken_for_a_mask():
    with pytest.raises(ValueError, match=r"mask holds -.*signed distance"):
        kgs.Simulation(LINE, psi=1, mask=abs(X) - 7.01)


def test_a_mask_keeps_the_fields_at_zero_outside():
    simulation = kgs.Simulation(LINE, psi=np.cos(X * np.pi / 15), mask=abs(X) < 7)
    simulation.run(3)
    assert_array_equal(simulation.fields().psi != 0, abs(X) < 7)


def test_set_fields_replaces_what_is_given_and_the_observables_follow():
    simulation = kgs.Simulation(dataclasses.replace(LINE, g=1), psi=1, phi=3, potential=1 - 1j)
    k = np.pi / 10
    simulation.set_fields(psi=2 * np.exp(1j * k * X), potential=5)
    found = simulation.observables()
    assert_allclose(dataclasses.astuple(found)[:4], [40 * k**2, 90, -240, 400], rtol=1e-3)
    assert_allclose([found.momentum, found.centre_of_mass], [[80 * k], [X.mean()]], rtol=1e-3)
    simulation.run(3)
    assert simulation.invariants().mass == pytest.approx(80)
    assert simulation.invariants().mass_added == pytest.approx(60)


@pytest.mark.parametrize(
    "drive", [lambda t, out: out.fill(10 * t), lambda t, _: 10 * t], ids=["fills", "returns"]
)
def test_a_drive_turns_the_phase_and_is_given_again_on_resuming(drive, tmp_path):
    simulation = kgs.Simulation(LINE, psi=1, drive=drive)
    simulation.run(10)
    simulation.save_checkpoint(tmp_path / "run")
    assert kgs.checkpoint_info(tmp_path / "run").terms == kgs.Terms(drive=True)
    with pytest.raises(ValueError, match="drive"):
        kgs.Simulation.resume(tmp_path / "run")
    resumed = kgs.Simulation.resume(tmp_path / "run", drive=drive)
    for each in (simulation, resumed):
        each.run(10)
    assert_array_equal(resumed.fields().psi, simulation.fields().psi)
    assert_allclose(resumed.fields().psi, np.exp(-5j * 0.2**2), rtol=1e-7)


class Driven:
    """A cycle of references, through its drive."""

    def __init__(self):
        self.action = lambda: None
        self.simulation = kgs.Simulation(LINE, psi=1, drive=self.drive)

    def drive(self, t, _):
        self.action()
        return t * X**2


def test_a_drives_exception_comes_through_and_the_run_goes_on():
    driven, unbroken, error = Driven(), Driven().simulation, KeyError("mine")
    calls = iter(range(1000))

    def fail_within_a_step():
        if next(calls) == 2:
            raise error

    driven.action = fail_within_a_step
    with pytest.raises(KeyError) as caught:
        driven.simulation.run(3)
    assert caught.value is error
    driven.action = driven.simulation.fields
    with pytest.raises(RuntimeError, match="drive cannot use"):
        driven.simulation.step()

    driven.action = lambda: None
    driven.simulation.run(3 - driven.simulation.steps)
    unbroken.run(3)
    assert_allclose(driven.simulation.fields().psi, unbroken.fields().psi, atol=1e-9)


def test_a_drive_lives_as_long_as_its_simulation_and_no_longer():
    simulation = Driven().simulation
    gc.collect()
    simulation.step()
    alive = weakref.ref(simulation)
    del simulation
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("drive", "error", "message"),
    [
        (lambda t, out: None, ValueError, "gave no values"),
        (lambda t, out: out.fill(1) if t == 0 else None, ValueError, "gave no values"),
        (lambda t, out: np.ones(3), ValueError, r"shape \(3,\)"),
        (lambda t, out: 1j, TypeError, "complex128"),
    ],
)
def test_a_drive_without_fitting_values_is_named(drive, error, message):
    with pytest.raises(error, match=message):
        kgs.Simulation(LINE, psi=1, drive=drive).step()
