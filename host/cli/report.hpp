#pragma once

#include <string>
#include <variant>
#include <vector>

#include "slant/types.hpp"

namespace slant::cli {

struct ReportEntry {
  std::string key;
  std::variant<Index, double, std::string> value;
};

/// A command's results. The table and the JSON document have the same keys in the same order.
using Report = std::vector<ReportEntry>;

void print_report(const Report& report, bool json);

}  // namespace slant::cli
