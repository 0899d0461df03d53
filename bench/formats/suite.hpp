#pragma once

#include "harness/row.hpp"

namespace slant::bench {

/// slant's formats against each other and against its own choice: what a model is trained on.
Suite formats_suite(const std::vector<std::string>& files);

}  // namespace slant::bench
