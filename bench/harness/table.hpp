#pragma once

#include <string>

#include "harness/row.hpp"

namespace slant::bench {

// Columns have fixed widths, so that each line can be printed as its case ends.

std::string table_heading(const Suite& suite);
std::string table_line(const Suite& suite, const Row& row);

/// Of at least one figure, which came from some of the `cases`.
std::string geometric_mean_line(const std::string& label, const std::vector<double>& figures,
                                std::size_t cases);

/// A line for each group, on its verified rows that do not fit in the cache.
std::vector<std::string> mean_speedups(const std::vector<Row>& rows);

}  // namespace slant::bench
