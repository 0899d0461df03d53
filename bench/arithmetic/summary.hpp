#pragma once

#include "harness/row.hpp"

namespace slant::bench {

inline constexpr const char* power_law_group = "power-law";

/// The case whose cost per entry the power-law sums are held to.
inline constexpr const char* uniform_case = "uniform";

/// The lines that follow the table of add or multiply, from its verified rows.
std::vector<std::string> summarise_arithmetic(const std::vector<Row>& rows);

}  // namespace slant::bench
