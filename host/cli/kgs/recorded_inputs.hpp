// Holds a run's input files to what an earlier run recorded of them.
#pragma once

#include "cli/kgs/input_files.hpp"
#include "cli/kgs/run_directory.hpp"

namespace slant::cli {

InputChecksums checksums_of(const InputArrays& arrays);

/// For a record that is given as --config, and may be meant as a pattern for other data.
void warn_of_changed_inputs(const Settings& recorded, const InputChecksums& found);

/// For a run that starts again in its own directory. `first` are the invariants of the arrays.
void require_recorded_inputs(const RunDirectory& directory, const Settings& recorded,
                             const InputArrays& arrays, const kgs::Invariants& first);

/// For a run that goes on from a checkpoint, which holds every input but this one.
kgs::Drive recorded_drive(const Device& device, const RunDirectory& directory,
                          const Settings& recorded);

}  // namespace slant::cli
