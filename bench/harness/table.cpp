#include "harness/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace slant::bench {
namespace {

constexpr std::string_view shared_columns = "{:<20} {:>18} {:>18} {:>7}";

std::string show(const std::optional<Timing>& timing) {
  if (!timing) return "not measured";
  if (timing->median >= 10) {
    return fmt::format("{:.4g} s ({:.1f}%)", timing->median, 100 * timing->spread);
  }
  return fmt::format("{:.4g} ms ({:.1f}%)", 1e3 * timing->median, 100 * timing->spread);
}

std::string show(const Row& row, const Column& column) {
  const Detail* detail = row.find(column.key);
  if (detail == nullptr) return "-";
  if (const auto* number = std::get_if<double>(&detail->value)) {
    return fmt::format("{:.4g}", *number);
  }
  if (const auto* count = std::get_if<Index>(&detail->value)) return fmt::format("{}", *count);
  return std::get<std::string>(detail->value);
}

std::string cell(const Column& column, const std::string& text) {
  return fmt::format(" {:>{}}", text, std::max<std::size_t>(column.heading.size(), 9));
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

std::string geometric_mean_line(const std::string& label, const std::vector<double>& figures,
                                std::size_t cases) {
  double log_sum = 0;
  for (const double figure : figures) log_sum += std::log(figure);
  return fmt::format("{}: geometric mean {:.2f}x, over {} of {} cases", label,
                     std::exp(log_sum / static_cast<double>(figures.size())), figures.size(),
                     cases);
}

std::vector<std::string> mean_speedups(const std::vector<Row>& rows) {
  struct Tally {
    std::size_t rows = 0;
    std::vector<double> speedups{};
  };
  std::map<std::string, Tally> groups;
  for (const Row& row : rows) {
    if (row.in_cache) continue;
    Tally& tally = groups[row.group];
    ++tally.rows;
    const std::optional<double> speedup = row.speedup();
    if (speedup && row.verified) tally.speedups.push_back(*speedup);
  }

  std::vector<std::string> lines;
  for (const auto& [group, tally] : groups) {
    if (tally.speedups.empty()) continue;
    lines.push_back(geometric_mean_line(group, tally.speedups, tally.rows));
  }
  return lines;
}

}  // namespace slant::bench
