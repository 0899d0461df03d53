#pragma once

#include <span>

#include "kgs/solvers.hpp"

namespace slant::kgs {

/// The scheme. With B = m² - c² L and v = phi_t, its substeps are
///   K(tau): (I + tau² B / 4) w = v + tau (g |psi|² - B phi) / 2;  phi += tau w;  v = 2 w - v
///   S(tau): (I - i tau H / 2) u = psi;  psi = 2 u - psi
///   D(tau): psi and v decay, point by point
/// and a stage is K(tau/2) D(tau/2) S(tau) D(tau/2) K(tau/2), with the potential of its middle.
/// At order 2 an inner step is one stage, and neighbouring half steps of K are taken as one. That
/// would cost a composition its order.
class Integrator {
public:
  /// `system` names the time order and the tolerance, and must outlive it.
  Integrator(System& system, const SolvePolicy& policy);

  int inner_steps() const noexcept { return inner_steps_; }
  double inner_dt() const noexcept { return system_.options().dt / inner_steps_; }

  /// After a solve has failed: whether an inner step is partly taken, and how far psi has come.
  bool is_within_step() const noexcept {
    return is_composed() ? stage_ != 0 || lag_ != 0 : lag_ < 0;
  }
  double time_into_step() const;

  /// From `time`, or on from the solve that failed. `step` is for messages. Returns the greatest of
  /// the residuals.
  double take_inner_step(double time, Index step, StepReport& report);

  /// Brings phi level with psi, and goes on with new solvers and this many inner steps to a dt.
  void divide_steps(int inner_steps, Index step, StepReport& report);

  /// Closes the half step on a copy.
  Snapshot snapshot(double time, Index step);

  Solvers& solvers();

  /// They are made anew when needed, with no history, and with choices for the matrices of then.
  void renew_solvers() { solvers_.reset(); }

  /// For a run that is taken up after steps of order 2.
  void assume_staggered() { lag_ = 1; }
  void visit_place(StateVisitor& visitor, int most_inner_steps);

private:
  using Complex = std::complex<double>;

  bool is_composed() const noexcept { return shares_.size() > 1; }
  bool starts_from_last() const {
    return system_.options().solver == Solver::gmres && !is_composed();
  }
  double stage_length() const { return shares_[stage_] * inner_dt(); }
  TGmresReport solve_wave(TGmres<double>& solver, double tau, Index step);
  void advance_wave(TGmres<double>& solver, double tau, Index step, StepReport& report);
  void advance_psi(Index step, StepReport& report);
  void damp();
  template <class T>
  TGmresReport advance(TGmres<T>& solver, VectorView<const T> b, bool from_last, const char* field,
                       Index step) const;

  System& system_;
  SolvePolicy policy_;
  std::span<const double> shares_;
  std::unique_ptr<Solvers> solvers_;
  int inner_steps_ = 1;
  int stage_ = 0;
  int lag_ = 0;  // The half stages by which phi trails psi: -1 before S, and 1 after it.
  double residuals_ = 0;
};

}  // namespace slant::kgs
