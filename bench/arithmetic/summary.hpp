#pragma once

#include "harness/row.hpp"

namespace slant::bench {

inline constexpr const char* power_law_group = "power-law";

/// These two stay diagonal, so they are kept out of the means over all cases.
inline constexpr const char* diagonal_group = "diagonal";
inline constexpr const char* constant_group = "constant";

/// The case whose cost per entry the power-law sums are held to.
inline constexpr const char* uniform_case = "uniform";

/// The lines that follow the table of add or multiply, from its verified rows.
std::vector<std::string> summarise_arithmetic(const std::vector<Row>& rows);

}  // namespace slant::bench
