// Whole runs of each method, from the start to the fields at the horizon.
#pragma once

#include "accuracy/problems.hpp"
#include "kgs/other_build.hpp"

namespace slant::bench::accuracy {

struct Outcome {
  double seconds = 0;
  Solution solution{};
  std::string description{};

  // Of slant's runs.
  double setup_seconds = 0;
  double estimated_error = 0;
};

/// What is outside the timer has been done when it is made.
using Run = std::function<Outcome()>;

Run slant_run(const Device& device, const Problem& problem, const Pick& pick);

/// A built-in problem, with nothing named but the accuracy.
Run chosen_run(const Device& device, const Problem& problem, double accuracy);

Run released_run(const Device& device, const OtherBuild& build, const Problem& problem,
                 const Pick& pick);

/// In its fastest layout, on one thread or on all.
Run split_step_run(const Problem& problem, Method method, const Pick& pick);

}  // namespace slant::bench::accuracy
