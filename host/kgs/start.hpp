#pragma once

// What a run decides from its initial fields.

#include <memory>
#include <optional>

#include "kgs/solvers.hpp"

namespace slant::kgs {

/// What the trial runs found that the chosen settings leave at the horizon.
struct MeasuredErrors {
  double time = 0;
  double space = 0;
};

/// What a run must be told when it resumes, beside its options.
struct Start {
  SolvePolicy policy{};
  double potential_offset = 0;
  Preconditioning preconditioning{};
  std::optional<MeasuredErrors> measured{};
};

/// A run at its start, or where a checkpoint left it. Its options are all named.
struct Run {
  std::unique_ptr<System> system;
  Start start;
};

/// Whether they name the scheme of order 2, on a narrow stencil, with nothing left to an accuracy.
bool takes_plain_steps(const Options& options);

/// Chooses all that the options leave open.
Run begin_run(const Device& device, const Options& options, const Inputs& inputs);

}  // namespace slant::kgs
