#pragma once

#include <string>

#include "harness/row.hpp"

namespace slant::bench {

// Columns have fixed widths, so that each line can be printed as its case ends.

std::string table_heading(const Suite& suite);
std::string table_line(const Suite& suite, const Row& row);

}  // namespace slant::bench
