#pragma once

#include "harness/row.hpp"

namespace slant::bench {

/// The public solvers on a user's own matrices.
Suite methods_suite();

}  // namespace slant::bench
