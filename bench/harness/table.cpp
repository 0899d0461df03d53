#include "harness/table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace slant::bench {
namespace {

constexpr std::string_view shared_columns = "{:<18} {:>18} {:>18} {:>7}";

std::string show(const std::optional<Timing>& timing) {
  if (!timing) return "not measured";
  return fmt::format("{:.4g} ms ({:.1f}%)", 1e3 * timing->median, 100 * timing->spread);
}

std::string show(const Row& row, const Column& column) {
  const auto detail = std::ranges::find(row.details, column.key, &Detail::key);
  if (detail == row.details.end()) return "-";
  if (const auto* number = std::get_if<double>(&detail->value)) {
    return fmt::format("{:.4g}", *number);
  }
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, detail->value);
}

std::string cell(const Column& column, const std::string& text) {
  return fmt::format(" {:>{}}", text, std::max<std::size_t>(column.heading.size(), 6) + 1);
}

}  // namespace

std::string table_heading(const Suite& suite) {
  std::string line =
      fmt::format(shared_columns, "case", "slant (spread)", "peer (spread)", "speedup");
  line += " of copy";
  for (const Column& column : suite.columns) line += cell(column, column.heading);
  return line + "  verified  peer";
}

std::string table_line(const Suite& suite, const Row& row) {
  const std::optional<double> speedup = row.speedup();
  const std::optional<double> share = row.bandwidth_share;
  std::string line = fmt::format(shared_columns, row.name, show(row.timing), show(row.peer_timing),
                                 speedup ? fmt::format("{:.2f}x", *speedup) : "-");
  line += fmt::format(" {:>7}", share ? fmt::format("{:.1f}%", 100 * *share) : "-");
  for (const Column& column : suite.columns) line += cell(column, show(row, column));
  line += fmt::format("  {:<8}  {}", row.verified ? "yes" : "NO", row.peer.value_or("none"));
  if (!row.note.empty()) line += ": " + row.note;
  return line;
}

}  // namespace slant::bench
