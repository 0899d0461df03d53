#pragma once

#include <array>

#include "kgs/spectra.hpp"

namespace slant::kgs {

/// A place within a step is counted in this many parts, which every count of inner steps divides.
inline constexpr int ticks_per_step = 3072;

/// A run's results must not depend on where it stops, so it is paced as if it had no end: in as
/// long again as it has run, or in this many steps, it may spend a share of the error that is left.
inline constexpr double least_steps_ahead = 200;

struct ErrorBudget {
  double total;
  double spare =
      0;  ///< Fast modes of up to this size are lost to the grid anyway, and count as less.
};

/// The error that time stepping has put into one field, relative to it in the 2-norm.
///
/// A step of length h turns a mode by a little less than ωh. That lag adds up, but however
/// far it grows, a mode errs by no more than twice its size. So for any cutoff, the error is within
/// the summed lag of the modes below it and twice the size of those above. This keeps both for a
/// ladder of cutoffs and takes the best, so that a faint roughness costs no steps.
class FieldError {
public:
  /// Each step is `substeps` for this field.
  FieldError(double dt, int time_order, int substeps)
      : dt_(dt), time_order_(time_order), substeps_(substeps) {}

  /// Books the time since the last call, over which the rate went linearly to the one that this
  /// spectrum has at steps of `h`.
  void book(const Spectrum& spectrum, double h, double elapsed);

  /// Sets the rate from now on.
  void expect(const Spectrum& spectrum, double h);

  /// This long after the last `book`.
  double after(double elapsed) const;

  /// Whether the present rate, kept up for `span`, spends at most `share` of what is left of
  /// the budget.
  bool affords(double span, double share, ErrorBudget budget) const;

  void visit(const std::string& name, StateVisitor& visitor);

private:
  struct Cutoff {
    double lag = 0;
    double rate = 0;
    double above = 0;  ///< The greatest weight that has been there.
  };

  static constexpr int cutoff_count = 16;

  double dt_;
  int time_order_;
  int substeps_;
  std::array<Cutoff, cutoff_count> cutoffs_{};
};

/// The estimate for all the fields, and the inner steps that keep it under a target.
class TimeError {
public:
  TimeError(double dt, int time_order);

  /// For psi, at the start of a run.
  static bool whole_steps_will_do(const Spectra& spectra, double dt);

  /// For a run that is at `time` with no estimate: takes it to have always been as it is now.
  void assume_steady(const Spectra& spectra, double time);

  /// Notes an inner step, and the greatest of its solves' residuals.
  void add_step(double h, double residual);

  /// Takes in a new measurement, after steps of this many to a dt.
  void observe(const Spectra& spectra, int inner_steps);

  /// The fewest inner steps that will do from `time` on, of those that can start at `tick`.
  int inner_steps_needed(const Spectra& spectra, double time, int present, int tick,
                         ErrorBudget budget) const;

  /// Goes on with this many.
  void expect(const Spectra& spectra, int inner_steps);

  double of_steps() const;
  double of_solves() const { return of_solves_; }

  void visit(StateVisitor& visitor);

private:
  double dt_;
  double stages_;
  std::array<FieldError, 3> fields_;  // In the order of `Spectra::all`.
  double elapsed_ = 0;                // Since the last measurement.
  double of_solves_ = 0;
};

/// Of steps of `dt` over a time in which the fields move as they do now.
double modelled_time_error(const Spectra& spectra, int time_order, double dt, double duration);

struct TimeScheme {
  int time_order;
  double parts;  ///< A whole number.
};

/// Which of `orders` keeps that within `target` most cheaply, and into how many steps it divides
/// `length`.
TimeScheme cheapest_scheme(const Spectra& spectra, const std::vector<int>& orders, double length,
                           double duration, double target);

}  // namespace slant::kgs
