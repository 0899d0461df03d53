#pragma once

#include "cli/kgs/input_files.hpp"

namespace slant::cli {

/// Runs settled options on `settings.refine` resolutions, and prints the orders that they show.
/// `names_steps` says whether the user gave dt, an outer dt or a number of steps.
void run_refinement(Settings settings, InputFiles& files, bool names_steps);

}  // namespace slant::cli
