// The orders, grid and step that a refinement starts from.
#pragma once

#include "cli/kgs/nested_grids.hpp"

namespace slant::cli {

/// A run's usual choices are too accurate to refine, or too far from their order. These stand in.
struct RefinementPlan {
  Settings given;
  GivenGrid place = GivenGrid::coarsest;

  /// If not 0, trial runs are to make the error of what does not vary this small.
  double floor = 0;

  /// Divides the step that they choose, which may be too long to show its order.
  int step_divisor = 1;
};

/// `names_steps` says whether the user gave dt, an outer dt or a number of steps.
RefinementPlan plan_refinement(Settings settings, bool names_steps);

/// Names all that is left to be chosen, so that every level has the same scheme.
Settings with_fixed_scheme(const Device& device, const RefinementPlan& plan,
                           const InputArrays& arrays);

}  // namespace slant::cli
