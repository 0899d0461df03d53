#include "cli/solve_progress.hpp"

#include <fmt/core.h>

#include <cmath>

namespace slant::cli {

SolveProgress::SolveProgress(const Device& device, const SolveCommand& command,
                             const SolverChoice& choice)
    : label_(device.description()), command_(command), choice_(choice) {
  bar_.emplace(label_, steps, [] { return "choosing"; });
}

void SolveProgress::update(const SetupProgress& progress) {
  const PreconditionerKind kind = progress.preconditioner;
  if (progress.share == 0 || !bar_) {
    first_.reset();
    bar_.emplace(label_, steps, [kind] { return fmt::format("setting up {}", to_string(kind)); });
  }
  if (progress.share == 1) last_made_ = kind;
  bar_->update(std::lround(steps * progress.share));
}

void SolveProgress::update(const Progress& progress) {
  now_ = progress;
  if (!first_ || !bar_) {
    first_ = progress;
    bar_.emplace(label_, steps, [this] { return describe_iteration(); });
  }
  const double gained = std::log(first_->relative_residual / now_.relative_residual) /
                        std::log(first_->relative_residual / command_.tolerance);
  const int earlier = first_->iteration - 1;
  const double spent =
      static_cast<double>(now_.iteration - earlier) / (command_.max_iterations - earlier);
  bar_->update(std::lround(steps * std::fmin(std::fmax(gained, spent), 1)));
}

std::string SolveProgress::describe_iteration() const {
  const PreconditionerKind kind = last_made_.value_or(choice_.preconditioner);
  const std::string name =
      kind == PreconditionerKind::none ? "" : fmt::format("{}, ", to_string(kind));
  return fmt::format("{}iteration {}, residual {:.1e}", name, now_.iteration,
                     now_.relative_residual);
}

}  // namespace slant::cli
