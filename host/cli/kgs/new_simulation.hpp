#pragma once

#include "cli/kgs/input_files.hpp"

namespace slant::cli {

/// Shows the progress of the trial runs that an accuracy takes.
kgs::Simulation new_simulation(const Device& device, const Settings& settings,
                               const InputArrays& arrays);

}  // namespace slant::cli
