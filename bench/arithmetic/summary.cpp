#include "arithmetic/summary.hpp"

#include <fmt/core.h>

#include <cmath>

#include "harness/table.hpp"

namespace slant::bench {
namespace {

using Lines = std::vector<std::string>;
using Measure = std::function<std::optional<double>(const Row&)>;

Measure detail_named(const char* key) {
  return [key](const Row& row) -> std::optional<double> {
    const Detail* detail = row.find(key);
    if (detail == nullptr) return std::nullopt;
    return std::get<double>(detail->value);
  };
}

std::vector<double> verified_figures(const std::vector<Row>& rows, const Measure& measure) {
  std::vector<double> figures;
  for (const Row& row : rows) {
    if (const std::optional<double> figure = measure(row); figure && row.verified) {
      figures.push_back(*figure);
    }
  }
  return figures;
}

void add_mean(const std::vector<Row>& rows, const char* label, const Measure& measure,
              Lines& lines) {
  const std::vector<double> figures = verified_figures(rows, measure);
  if (!figures.empty()) lines.push_back(geometric_mean_line(label, figures, rows.size()));
}

void add_power_law_costs(const std::vector<Row>& rows, Lines& lines) {
  const Measure cost = detail_named("ns_per_entry");
  const auto uniform = std::ranges::find(rows, uniform_case, &Row::name);
  if (uniform == rows.end() || !uniform->verified) return;
  const std::optional<double> baseline = cost(*uniform);
  for (const Row& row : rows) {
    const std::optional<double> skewed = cost(row);
    if (row.group != power_law_group || !row.verified || !skewed || !baseline) continue;
    lines.push_back(fmt::format("{}: {:.2f}x the cost per entry of {}", row.name,
                                *skewed / *baseline, uniform_case));
  }
}

}  // namespace

Lines summarise_arithmetic(const std::vector<Row>& all_rows) {
  Lines lines = mean_speedups(all_rows);
  std::vector<Row> rows = all_rows;
  std::erase_if(rows, [](const Row& row) {
    return row.group == diagonal_group || row.group == constant_group;
  });
  if (mean_speedups(rows).size() > 1) add_mean(rows, "all", &Row::speedup, lines);
  add_mean(rows, "share of copy bandwidth", &Row::bandwidth_share, lines);
  add_mean(rows, "values only, against the first call", detail_named("values_only_gain"), lines);
  add_mean(rows, "values only, against the peer's", detail_named("values_only_speedup"), lines);
  if (!rows.empty() && rows.front().suite == "add") add_power_law_costs(rows, lines);

  const std::vector<double> shares = verified_figures(rows, detail_named("workspace_share"));
  if (!shares.empty()) {
    lines.push_back(fmt::format("workspace: at most {:.2f}x the operands and the result",
                                std::ranges::max(shares)));
  }
  return lines;
}

}  // namespace slant::bench
