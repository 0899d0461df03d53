#pragma once

#include "harness/row.hpp"

namespace slant::bench {

/// Time steps of the collision problem.
Suite kgs_suite();

}  // namespace slant::bench
