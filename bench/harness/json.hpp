#pragma once

#include <string>
#include <vector>

#include "harness/row.hpp"

namespace slant::bench {

/// An array with an object for each row. What was not measured is null, or absent if a detail.
std::string to_json(const std::vector<Row>& rows);

}  // namespace slant::bench
