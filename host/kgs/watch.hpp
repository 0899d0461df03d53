#pragma once

#include "kgs/integrator.hpp"
#include "kgs/start.hpp"
#include "kgs/survey.hpp"
#include "kgs/time_error.hpp"

namespace slant::kgs {

/// What subdivided steps aim for, on a grid whose own error is modelled as `space_error`. There is
/// no use in going far below that.
double time_target(const Options& options, double space_error);

/// Keeps up what a run knows of its own accuracy. It looks at the fields as often as they change,
/// and at steps that nothing but the run decides, so that asking changes no result.
class Watch {
public:
  /// Both must outlive it. While there are `measured` errors, they stand for the modelled ones.
  Watch(const Setup& setup, const std::optional<MeasuredErrors>& measured)
      : setup_(setup),
        measured_(measured),
        error_(setup.options.dt, setup.options.time_order),
        log_(setup) {}

  bool has_started() const noexcept { return looks_ > 0; }
  bool is_due() const noexcept { return steps_to_next_look_ == 0; }

  /// What the steps aim for, or 0 if they are taken as they are named.
  double target() const noexcept {
    return setup_.options.accuracy > 0 ? setup_.options.accuracy : target_;
  }

  void add_step(const InnerStep& step);

  /// Takes in a look at the fields, `tick` into a step that is divided into `inner_steps`. Returns
  /// how many to go on with. It is due until `go_on` is called.
  int look(const Spectra& spectra, const Survey& survey, double time, int inner_steps, int tick);
  void go_on(const Spectra& spectra, int inner_steps, bool is_driven);

  /// Makes a look due.
  void expect_other_fields() { steps_to_next_look_ = 0; }

  /// As far as its looks have shown.
  bool resolves_time(double time) const { return time_warning(log_, time).empty(); }
  bool resolves_space(double time) const { return space_warning(log_, time).empty(); }

  /// With a survey of the fields as they are now.
  Accuracy accuracy(const Survey& now, double time, int inner_steps) const;

  void visit(StateVisitor& visitor);

private:
  TimeStep dt() const noexcept { return setup_.options.dt; }
  double known_error(double MeasuredErrors::* kind, double modelled, double time) const;
  double time_error(double time) const;
  double space_error(const SurveyLog& log, double time) const;
  bool misses_accuracy(const SurveyLog& log, double time) const;
  std::string shortfall(const SurveyLog& log, double time) const;
  std::string time_warning(const SurveyLog& log, double time) const;
  std::string space_warning(const SurveyLog& log, double time) const;

  const Setup& setup_;
  const std::optional<MeasuredErrors>& measured_;
  TimeError error_;
  SurveyLog log_;
  double of_drive_ = 0;  // The sum of its defects.
  double target_ = 0;    // It only rises.
  int looks_ = 0;        // Up to 2.
  int steps_to_next_look_ = 0;
};

}  // namespace slant::kgs
