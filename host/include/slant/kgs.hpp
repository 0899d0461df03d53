#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <vector>

#include "slant/matrix.hpp"
#include "slant/solve.hpp"

/// The Klein-Gordon-Schrödinger equations:
///   i psi_t + a Δpsi + g phi psi = 0,    phi_tt - c² Δphi + m² phi = g |psi|²
namespace slant::kgs {

enum class Problem { collision, plane, soliton, cnoidal };
enum class Boundary { periodic, dirichlet };
enum class Solver { tgmres, gmres };

struct Coefficients {
  double a = 0.5;
  double g = 1;
  double c = 1;
  double m = 1;

  friend bool operator==(const Coefficients&, const Coefficients&) = default;
};

struct Options {
  Problem problem = Problem::collision;
  std::vector<Index> grid{256, 256};  ///< Points on each of 2 or 3 axes; the last is fastest.
  Boundary boundary = Boundary::periodic;
  int order = 2;  ///< In space: 2 or 4.
  double dt = 0.02;
  double tolerance = 1e-10;
  int max_iterations = 10000;  ///< Of one solve.
  Solver solver = Solver::tgmres;
  Format format = Format::automatic;
  Coefficients coefficients{};
  Generation generation = Generation::automatic;
  Index expected_steps = 1000;  ///< Set-up spends only the time that this many can repay.
};

/// Point j lies at first + j * spacing.
struct Axis {
  Index points = 0;
  double first = 0;
  double spacing = 0;
};

/// The fields on the host.
struct Fields {
  std::vector<std::complex<double>> psi{};
  std::vector<double> phi{};
  std::vector<double> phi_t{};
};

/// The fields on the device, all at one time. Valid until the simulation's next step.
struct Snapshot {
  double time = 0;
  VectorView<const std::complex<double>> psi{};
  VectorView<const double> phi{};
  VectorView<const double> phi_t{};
};

struct Invariants {
  double mass = 0;
  double energy = 0;
};

struct Summary {
  double max_abs_psi = 0;
  double max_phi = 0;

  /// In the maximum norm, where the exact solution is known.
  std::optional<double> error_psi{};
  std::optional<double> error_phi{};
};

struct StepReport {
  SolveReport psi{};
  SolveReport phi{};
};

/// Each of these throws `InvalidArgument` for options that `Simulation` would refuse.
SLANT_API std::vector<Axis> axes(const Options& options);
SLANT_API Fields initial_fields(const Options& options);
SLANT_API CsrMatrix<double> laplacian(const Options& options);

/// The most device memory that a simulation holds, set-up included. It answers for grids that are
/// too large to run, too.
SLANT_API std::size_t required_bytes(const Options& options);

class SLANT_API Simulation {
public:
  /// Throws `OutOfMemory` at once, with the size needed, for a grid that the device cannot hold.
  Simulation(const Device& device, const Options& options);
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  const Device& device() const noexcept;
  const Options& options() const noexcept;
  Format format() const noexcept;
  Index steps() const noexcept;
  double time() const noexcept;

  /// Advances by dt. Throws `NumericalError`, with the step and the cause, if a solve fails.
  StepReport step();

  Invariants invariants();

  /// Between steps phi is half a step behind psi. This closes that half step on a copy, at the
  /// cost of one solve, and does not change the trajectory.
  Snapshot snapshot();

  /// The snapshot, copied to the host.
  Fields fields();

  /// The snapshot's extremes and errors.
  Summary summary();

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace slant::kgs
