#include "kgs/watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace slant::kgs {
namespace {

// A look costs two or three cheap steps. The next is when the faster field has turned this far.
constexpr double radians_between_looks = 2;
constexpr double fewest_steps_between_looks = 16;
constexpr int most_steps_between_looks = 256;

/// The root mean square of the angles by which the modes turn in a step.
double radians_per_step(const Spectrum& spectrum, double h) {
  double squares = 0;
  for (const auto [frequency, weight] : spectrum) {
    squares += weight * std::pow(std::min(frequency * h, 1.0), 2);
  }
  return std::sqrt(squares);
}

std::string share_in_words(double error) {
  return error < 0.995 ? fmt::format("about {:.2g}% of", 100 * error) : "as large as";
}

const char* or_higher_order(const Options& options) {
  return options.order < std::min(widest_order(options), 8) ? ", or a higher order" : "";
}

std::string dispersion_warning(const Options& options, double error, double time) {
  return fmt::format(
      "at t = {:.6g} the waves' lag on the grid {} is {} the fields. Take more points{}", time,
      describe_grid(options), share_in_words(error), or_higher_order(options));
}

std::string resolution_warning(const Options& options, const Resolution& found, double time) {
  const char axis = "xyz"[found.axis];
  const bool of_potential = found.field == "potential";
  const std::string where = fmt::format(
      "under-resolved along {} at t = {:.6g}: the grid {} has {:.3g} points per wavelength", axis,
      time, describe_grid(options), found.points_per_wavelength);
  if (of_potential) {
    // Samples cannot tell how much narrower than the spacing a feature is.
    return fmt::format(
        "the potential is {} of it where psi meets it, and needs {:.3g}. Take more points along "
        "{}, or smooth its edges",
        where, found.points_needed, axis);
  }
  const auto points = static_cast<double>(options.grid[found.axis]);
  return fmt::format("{} is {}, and order {} needs {:.3g}. Take {:.0f} points or more along {}{}",
                     found.field, where, options.order, found.points_needed,
                     std::ceil(points * found.points_needed / found.points_per_wavelength), axis,
                     or_higher_order(options));
}

}  // namespace

double time_target(const Options& options, double space_error) {
  if (options.order == 2) return time_error_target;
  return std::clamp(space_error / 4, default_accuracy, time_error_target);
}

void Watch::add_step(const InnerStep& step) {
  error_.add_step(step.length, step.residual);
  of_drive_ += step.drive_defect;
  steps_to_next_look_ = std::max(steps_to_next_look_ - 1, 0);
}

int Watch::look(const Spectra& spectra, const Survey& survey, double time, int inner_steps,
                int tick) {
  if (!has_started()) {
    error_.assume_steady(spectra, time);
    log_.start(setup_, survey, time);
  }
  looks_ = std::min(looks_ + 1, 2);
  error_.observe(spectra, inner_steps);
  log_.weigh_phi(swing_of(spectra.phi));
  log_.add(survey, time);
  if (!dt().is_subdivided()) return 1;
  const double span = std::max(time, least_steps_ahead * dt());
  const double ahead = survey.roughness.error(setup_.options.order, span, swing_of(spectra.phi)) +
                       survey.roughness.sampling_error(span);
  target_ = std::max(target_, time_target(setup_.options, ahead));
  return error_.inner_steps_needed(spectra, time, inner_steps, tick,
                                   {target_, std::min(1.5 * ahead, time_error_target / 2)});
}

void Watch::go_on(const Spectra& spectra, int inner_steps, bool is_driven) {
  error_.expect(spectra, inner_steps);
  const double h = dt() / inner_steps;
  const double pace = std::max(radians_per_step(spectra.psi, h), radians_per_step(spectra.phi, h));
  double steps = std::clamp<double>(radians_between_looks / pace, fewest_steps_between_looks,
                                    most_steps_between_looks);
  if (dt().is_subdivided()) {
    // Steps of order 2 suit frequencies up to about 0.06 / h. A drift may add half of that unseen.
    // A drive may do anything.
    const double unseen = setup_.options.time_order == 2 ? 0.015 : 0.05;
    steps = std::min(steps, std::max(4.0, is_driven ? 0 : unseen / std::pow(spectra.drift * h, 2)));
  }
  if (looks_ == 1 && swing_of(spectra.phi) < 0.5) {
    // A phi that starts near rest shows how psi's motion makes it swing only after a radian of
    // that.
    steps = std::clamp(1 / (std::abs(Wave(setup_.options.coefficients).m) * h), 1.0, steps);
  }
  steps_to_next_look_ = static_cast<int>(steps);
}

// Beyond the horizon a measured error is taken to grow as the time does, unless the model says
// more.
double Watch::known_error(double MeasuredErrors::* kind, double modelled, double time) const {
  if (!measured_) return modelled;
  const double overrun = time / setup_.options.horizon;
  return overrun < 1.001 ? (*measured_).*kind : std::max((*measured_).*kind * overrun, modelled);
}

double Watch::time_error(double time) const {
  return std::min(
      known_error(&MeasuredErrors::time, error_.of_steps(), time) + error_.of_solves() + of_drive_,
      2.0);
}

double Watch::space_error(const SurveyLog& log, double time) const {
  // The trials see a drive at three times only.
  return std::clamp(known_error(&MeasuredErrors::space, log.error(), time), log.sampling_error(),
                    2.0);
}

std::string Watch::shortfall(const SurveyLog& log, double time) const {
  const Options& options = setup_.options;
  return fmt::format(
      "cannot give the accuracy {:.3g} at t = {:.6g}, where the error is about {:.2g}",
      options.accuracy, measured_ ? std::max(time, options.horizon) : time,
      std::min(time_error(time) + space_error(log, time), 2.0));
}

bool Watch::misses_accuracy(const SurveyLog& log, double time) const {
  const double accuracy = setup_.options.accuracy;
  return accuracy > 0 && time_error(time) + space_error(log, time) > accuracy;
}

std::string Watch::space_warning(const SurveyLog& log, double time) const {
  const Options& options = setup_.options;
  const double error = space_error(log, time);
  const Resolution& found = log.resolution();
  // Trial runs know better how well the fields are resolved, but cannot see between the points.
  if (!found.sufficient() &&
      (!measured_ || found.field == "potential" || found.points_per_wavelength < 3))
    return resolution_warning(options, found, log.resolution_time());
  if (misses_accuracy(log, time) && error >= time_error(time)) {
    return fmt::format("the grid {} {}. Take more points{}", describe_grid(options),
                       shortfall(log, time), or_higher_order(options));
  }
  return measured_ || log.suffices() ? "" : dispersion_warning(options, error, time);
}

std::string Watch::time_warning(const SurveyLog& log, double time) const {
  const Options& options = setup_.options;
  if (misses_accuracy(log, time) && time_error(time) > space_error(log, time)) {
    const char* advice = 2 * error_.of_solves() > time_error(time) ? "Take a smaller tolerance"
                         : 2 * of_drive_ > time_error(time)
                             ? "The drive jumps within a step: name a dt that ends there"
                         : time > 1.001 * options.horizon || !measured_
                             ? "The steps were chosen for a shorter run, or for other fields"
                             : "Take a shorter dt. If none was named, the solution is too rough "
                               "or too unstable for that accuracy";
    return fmt::format("the steps of {:.6g} {}. {}", dt().length(), shortfall(log, time), advice);
  }
  if (options.accuracy > 0 || time_error(time) <= time_error_target) return "";
  const std::string what =
      fmt::format("at t = {:.6g} the error from time stepping is {} the fields", time,
                  share_in_words(time_error(time)));
  if (error_.of_solves() > error_.of_steps()) {
    return fmt::format("{}, since the tolerance is {:.3g}. Take a smaller one", what,
                       setup_.options.tolerance);
  }
  if (dt().is_subdivided()) {
    return what +
           ", and no number of inner steps keeps it under 1%. Smooth the initial fields, start psi "
           "clear of any walls, or name a dt on the problem's own time scale";
  }
  return fmt::format(
      "{}, since dt is {:.6g}. Take a shorter dt, or name none, so that slant takes the steps that "
      "the problem needs",
      what, dt().length());
}

Accuracy Watch::accuracy(const Survey& now, double time, int inner_steps) const {
  SurveyLog log = log_;
  log.add(now, time);
  const double in_time = time_error(time);
  const double in_space = space_error(log, time);
  return {in_time,
          in_space,
          inner_steps,
          log.resolution(),
          log.edge(),
          time_warning(log, time),
          space_warning(log, time),
          std::min(in_time + in_space, 2.0)};
}

void Watch::visit(StateVisitor& visitor) {
  visitor.integer("watch.looks", looks_, 0, 2);
  visitor.integer("watch.steps_to_next_look", steps_to_next_look_, 0, most_steps_between_looks);
  visitor.number("watch.of_drive", of_drive_);
  visitor.number("watch.target", target_);
  error_.visit(visitor);
  log_.visit(static_cast<int>(setup_.options.grid.size()), visitor);
}

}  // namespace slant::kgs
