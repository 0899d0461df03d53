#pragma once

#include "cli/kgs/input_files.hpp"

namespace slant::cli {

/// Runs settled options on `settings.refine` resolutions, and prints the orders that they show.
void run_refinement(Settings settings, InputFiles& files);

}  // namespace slant::cli
