#pragma once

#include <vector>

#include "cli/kgs/nested_grids.hpp"

namespace slant::cli {

/// The order that the errors of a refinement should show, against the spacing if that varies.
int expected_order(const Settings& given);

/// The runs of a refinement, coarsest first. `given` has its orders, and is the coarsest run or the
/// finest, as its grid is. All end at the same time, in steps that are taken in one piece.
std::vector<Settings> refinement_levels(const Settings& given, GivenGrid place);

}  // namespace slant::cli
