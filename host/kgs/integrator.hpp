#pragma once

#include <span>

#include "kgs/solvers.hpp"
#include "kgs/time_error.hpp"

namespace slant::kgs {

/// What an inner step has done.
struct InnerStep {
  double length = 0;
  double residual = 0;      ///< The greatest of its solves'.
  double drive_defect = 0;  ///< See that function.
};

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

  /// That a step takes, where the drive needs no more.
  int inner_steps() const noexcept { return paced_steps_; }
  int tick() const noexcept { return tick_; }

  /// False while a solve's failure or the drive has left an inner step partly taken.
  bool is_between_inner_steps() const noexcept {
    return !has_failed() && tick_ % (ticks_per_step / paced_steps_) == 0;
  }

  /// How far psi has come, as a share of the step.
  double share_of_step() const;
  bool has_finished_step() const noexcept { return tick_ >= ticks_per_step; }
  void begin_step() noexcept { tick_ = 0; }

  /// Of the `step`th step, from 1, or on from the solve that failed. Unless `target` is 0, it is
  /// halved until the drive's defects would add up to a small part of that.
  InnerStep take_inner_step(Index step, double target, StepReport& report);

  /// Brings phi level with psi, and goes on with new solvers and this many inner steps to a dt.
  void divide_steps(int inner_steps, Index step, StepReport& report);

  /// Closes the half step on a copy.
  Snapshot snapshot(double time, Index step);

  Solvers& solvers();

  /// They are made anew when needed, with no history, and with choices for the matrices of then.
  void renew_solvers() { solvers_.reset(); }

  /// For a run that is taken up after steps of order 2.
  void assume_staggered() { lag_ = 1; }
  void visit_place(StateVisitor& visitor);

private:
  using Complex = std::complex<double>;

  bool is_composed() const noexcept { return shares_.size() > 1; }
  bool starts_from_last() const {
    return system_.options().solver == Solver::gmres && !is_composed();
  }
  bool has_failed() const noexcept { return is_composed() ? stage_ != 0 || lag_ != 0 : lag_ < 0; }
  double inner_dt() const noexcept { return system_.options().dt / inner_steps_; }
  double time_at_tick(Index step) const;
  double time_into_inner_step() const;
  void change_length(int inner_steps, Index step, StepReport& report);
  double follow_drive(Index step, double target, StepReport& report);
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
  int paced_steps_ = 1;
  int inner_steps_ = 1;
  int tick_ = 0;
  int stage_ = 0;
  int lag_ = 0;  // The half stages by which phi trails psi: -1 before S, and 1 after it.
  double residuals_ = 0;
};

}  // namespace slant::kgs
