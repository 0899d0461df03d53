#pragma once

#include <string>

#include "harness/row.hpp"

namespace slant::bench {

/// The time to an error. `released_library` is the released build's libslant.so, or empty.
Suite accuracy_suite(const std::string& released_library);

}  // namespace slant::bench
