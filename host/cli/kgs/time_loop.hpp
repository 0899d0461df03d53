#pragma once

#include "cli/kgs/run_output.hpp"
#include "cli/kgs/run_state.hpp"

namespace slant::cli {

/// Warns on standard error, and in the totals, the first time that the grid is too coarse, and the
/// first time that the steps are too long.
void watch_accuracy(kgs::Simulation& simulation, RunTotals& totals);

/// Takes the simulation to `last_step`, and writes the final files if there is an `output`. A
/// signal or a failed solve stops it after a checkpoint. `watched` asks for those warnings along
/// the way.
void run_to_end(kgs::Simulation& simulation, Index last_step, RunTotals& totals, RunOutput* output,
                bool watched = true);

}  // namespace slant::cli
