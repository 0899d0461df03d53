// Options files of version 1 date from when order 2, with steps of 0.02, was the default.
#pragma once

#include "cli/kgs/options_file.hpp"

namespace slant::cli {

/// Whether the file is of that version, and neither it nor the flags ask for more.
bool keeps_version_1(const OptionsFile& file, const GivenOptions& flags);

/// Names that version's choice for whatever `given` leaves out.
void take_version_1_defaults(Settings& settings, const GivenOptions& given);

}  // namespace slant::cli
