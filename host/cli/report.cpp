#include "cli/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/standard_output.hpp"

namespace slant::cli {
namespace {

using Json = nlohmann::ordered_json;

struct AsJson {
  Json operator()(const auto& value) const { return value; }

  Json operator()(const Report& report) const {
    Json object = Json::object();
    for (const ReportEntry& entry : report) object[entry.key] = std::visit(*this, entry.value);
    return object;
  }
};

std::string as_json(const Report& report) {
  // A path need not be UTF-8, and is no reason to lose the results.
  return AsJson{}(report).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

struct CellText {
  std::string operator()(const auto& value) const { return fmt::format("{}", value); }
  std::string operator()(double value) const { return fmt::format("{:.11g}", value); }
  std::string operator()(const Report&) const { return {}; }
};

std::string as_table(const Report& report, const std::string& indent = "") {
  std::size_t width = 0;
  for (const ReportEntry& entry : report) width = std::max(width, entry.key.size());
  std::string table;
  for (const ReportEntry& entry : report) {
    if (const auto* inner = std::get_if<Report>(&entry.value)) {
      table += indent + entry.key + '\n' + as_table(*inner, indent + "  ");
    } else {
      table += fmt::format("{}{:<{}}  {}\n", indent, entry.key, width,
                           std::visit(CellText{}, entry.value));
    }
  }
  return table;
}

}  // namespace

void print_report(const Report& report, bool json) {
  write_standard_output(json ? as_json(report) : as_table(report));
}

}  // namespace slant::cli
