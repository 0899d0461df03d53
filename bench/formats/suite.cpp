#include "formats/suite.hpp"

#include <fmt/core.h>

#include "formats/contest.hpp"
#include "formats/families.hpp"
#include "harness/memory_system.hpp"
#include "matrices/files.hpp"
#include "matrices/generated.hpp"

namespace slant::bench {
namespace {

constexpr Index family_size = 10;

Case family_case(const Family& family, Index number) {
  const auto run = [&family, number](const Device& device, const Settings& settings, Row& row) {
    const Recipe recipe = family.member(number);
    const Index rows = settings.smoke ? smoke_rows(recipe.shape) / 2
                                      : rows_for_bytes(recipe.shape, sizeof(double),
                                                       3 * assumed_cache_bytes(device));
    Csr<double> a = random_matrix<double>(recipe.shape, rows);
    if (recipe.constant_share > 0) make_diagonals_constant(a, recipe.constant_share);
    hold_contest(device, settings, a, row);
  };
  return {fmt::format("{}-{}", family.name, number), number == 0, run, family.name};
}

Case file_case(const std::string& path) {
  const auto run = [path](const Device& device, const Settings& settings, Row& row) {
    std::visit([&](const auto& a) { hold_contest(device, settings, a, row); },
               read_tiled(path, device, settings));
  };
  return {matrix_name(path), true, run, file_group};
}

std::vector<std::string> summarise_choices(const std::vector<Row>& rows) {
  std::vector<std::string> lines;
  for (const auto& [key, mode] :
       {std::pair{"over_best", "automatic"}, std::pair{"untimed_over_best", "without timing"}}) {
    int timed = 0;
    int close = 0;
    for (const Row& row : rows) {
      const Detail* ratio = row.find(key);
      if (ratio == nullptr) continue;
      ++timed;
      close += std::get<double>(ratio->value) <= 1.05;
    }
    if (timed == 0) continue;
    lines.push_back(fmt::format("{}: within 5% of the best on {} of {} matrices ({:.0f}%)", mode,
                                close, timed, 100.0 * close / timed));
  }
  return lines;
}

}  // namespace

Suite formats_suite(const std::vector<std::string>& files) {
  Suite suite{.name = "formats",
              .columns = {{"automatic", "label"},
                          {"over best", "over_best"},
                          {"no timing", "untimed_label"},
                          {"over best", "untimed_over_best"}},
              .summarise = summarise_choices};
  for (const std::string& path : files) suite.cases.push_back(file_case(path));
  if (!files.empty()) return suite;
  // The families take turns, so that a run that is cut short has met them all.
  for (Index number = 0; number < family_size; ++number) {
    for (const Family& family : families()) suite.cases.push_back(family_case(family, number));
  }
  return suite;
}

}  // namespace slant::bench
