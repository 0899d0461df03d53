#pragma once

#include <string>
#include <variant>
#include <vector>

#include "slant/types.hpp"

namespace slant::cli {

struct ReportEntry;

/// A command's results. The table and the JSON document have the same keys in the same order.
using Report = std::vector<ReportEntry>;

struct ReportEntry {
  std::string key;
  std::variant<Index, double, bool, std::string, Report> value;
};

void print_report(const Report& report, bool json);

}  // namespace slant::cli
