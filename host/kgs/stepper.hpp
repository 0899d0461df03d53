#pragma once

#include "core/reducer.hpp"
#include "kgs/setup.hpp"
#include "kgs/step_solver.hpp"

namespace slant::kgs {

/// The scheme. With B = m² - c² L, v = phi_t and H = a L + g diag(phi), its two substeps are
///   K(tau): (I + tau² B / 4) w = v + tau (g |psi|² - B phi) / 2;  phi += tau w;  v = 2 w - v
///   S(dt):  (I - i dt H / 2) u = psi;  psi = 2 u - psi
/// and n steps are K(dt/2), S, K(dt), S, ..., S, K(dt/2).
class Stepper {
public:
  Stepper(const Device& device, Setup setup);

  const Device& device() const noexcept { return device_; }
  const Setup& setup() const noexcept { return setup_; }
  Format format() const noexcept { return hamiltonian_.format(); }
  Index steps() const noexcept { return steps_; }
  double time() const noexcept { return static_cast<double>(steps_) * setup_.options.dt; }

  StepReport step();
  Invariants invariants() const;
  Snapshot snapshot();

private:
  using Complex = std::complex<double>;

  struct Integrals : Invariants {
    double coupling;  ///< That term of the energy.
  };

  Index points() const noexcept { return setup_.grid.points(); }
  bool is_fused() const noexcept;
  LinearOperator<double> wave_operator(double tau) const;
  Integrals load_initial_fields();
  Integrals integrate() const;
  Options psi_options() const;
  SolveReport solve_wave(StepSolver<double>& solver, double tau, Index step);
  SolveReport advance_wave(StepSolver<double>& solver, double tau);
  SolveReport advance_psi();
  void require_converged(const SolveReport& report, const char* field, Index step) const;

  Device device_;
  Setup setup_;
  Matrix<double> laplacian_;
  Matrix<double> hamiltonian_;
  LinearOperator<Complex> laplacian_of_psi_;
  LinearOperator<double> laplacian_of_phi_;
  detail::Array<Complex> product_;  // For the energy, in a format that is not fused.
  Vector<Complex> psi_;
  Vector<double> phi_;
  Vector<double> v_;
  Vector<double> wave_rhs_;
  detail::Reducer reducer_;
  Integrals initial_;
  Workspace workspace_;
  StepSolver<Complex> psi_solver_;
  StepSolver<double> phi_solver_;
  StepSolver<double> half_step_solver_;  // Apart, so that a snapshot leaves no trace in history.
  Index steps_ = 0;

  /// The half steps by which phi trails psi: 0 at the start, then 1, and -1 if S has failed.
  int lag_ = 0;
  std::optional<Snapshot> snapshot_;
};

}  // namespace slant::kgs
