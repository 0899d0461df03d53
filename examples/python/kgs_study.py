"""A wave packet in a harmonic trap, coupled to the meson field.

It follows the packet's centre for several couplings g, and checks two things: with g = 0 the
centre swings as a classical oscillator does, and for every g mass and energy are conserved.
"""

import sys

import numpy as np

import slant
from slant import kgs

START = 2.0
END = np.pi  # Half a period of the trap.


def study(coupling: float, device: slant.Device) -> tuple[float, float, float]:
    """The centre's last position, its greatest distance from the classical path, and the drift."""
    options = kgs.Options(
        (64, 40), box=[(-8, 8), (-5, 5)], g=coupling, accuracy=1e-3, horizon=END, tolerance=1e-10
    )
    x, y = kgs.coordinates(options)
    packet = np.exp(-((x - START) ** 2 + y**2) / 2)
    simulation = kgs.Simulation(options, psi=packet, potential=(x**2 + y**2) / 2, device=device)
    times: list[float] = []
    centres: list[float] = []

    def record_centre(run: kgs.Simulation, _report: kgs.StepReport) -> None:
        times.append(run.time)
        centres.append(run.observables().centre_of_mass[0])

    before = simulation.invariants()
    simulation.run(round(END / simulation.options.dt), record_centre)
    after = simulation.invariants()
    drift = max(abs(after.mass / before.mass - 1), abs(after.energy / before.energy - 1))
    departure = float(np.abs(centres - START * np.cos(times)).max())
    return centres[-1], departure, drift


def main() -> None:
    device = slant.Device.best()
    print(f"slant {slant.__version__} on {device.description}")
    print("   g  last centre  off the classical path     drift")
    for coupling in (0.0, 1.0, 2.0):
        centre, departure, drift = study(coupling, device)
        print(f"{coupling:4.1f}  {centre:11.4f}  {departure:22.4f}  {drift:8.1e}")
        if not drift < 1e-7:
            sys.exit("mass or energy was not conserved")
        if coupling == 0 and not departure < 0.05:
            sys.exit("the free packet left the classical path")


if __name__ == "__main__":
    main()
