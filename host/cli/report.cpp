#include "cli/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/standard_output.hpp"

namespace slant::cli {
namespace {

std::string as_json(const Report& report) {
  nlohmann::ordered_json document;
  for (const ReportEntry& entry : report) {
    std::visit([&](const auto& value) { document[entry.key] = value; }, entry.value);
  }
  // A path need not be UTF-8, and is no reason to lose the results.
  return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

struct CellText {
  std::string operator()(Index value) const { return std::to_string(value); }
  std::string operator()(double value) const { return fmt::format("{:.11g}", value); }
  std::string operator()(const std::string& value) const { return value; }
};

std::string as_table(const Report& report) {
  std::size_t width = 0;
  for (const ReportEntry& entry : report) width = std::max(width, entry.key.size());
  std::string table;
  for (const ReportEntry& entry : report) {
    table += fmt::format("{:<{}}  {}\n", entry.key, width, std::visit(CellText{}, entry.value));
  }
  return table;
}

}  // namespace

void print_report(const Report& report, bool json) {
  write_standard_output(json ? as_json(report) : as_table(report));
}

}  // namespace slant::cli
