#pragma once

#include "harness/row.hpp"

namespace slant::bench {

/// y = Ax on matrices with diagonal structure.
Suite spmv_suite();

}  // namespace slant::bench
