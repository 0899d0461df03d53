#pragma once

#include <optional>
#include <string>

#include "cli/progress_bar.hpp"
#include "cli/solve_command.hpp"

namespace slant::cli {

/// A bar for each set-up, and for each run of iterations between them.
class SolveProgress {
public:
  /// The solver fills `choice` before its first iteration.
  SolveProgress(const Device& device, const SolveCommand& command, const SolverChoice& choice);

  void update(const SetupProgress& progress);

  /// Follows the digits gained, or the iterations spent if the limit will come first.
  void update(const Progress& progress);

private:
  static constexpr Index steps = 1'000'000;

  std::string describe_iteration() const;

  std::string label_;
  const SolveCommand& command_;
  const SolverChoice& choice_;
  std::optional<PreconditionerKind> last_made_;
  std::optional<Progress> first_;  // Of this run of iterations.
  Progress now_;
  std::optional<ProgressBar> bar_;
};

}  // namespace slant::cli
