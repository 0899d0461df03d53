#include "cli/kgs/refinement_levels.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/notice.hpp"
#include "slant/error.hpp"

namespace slant::cli {
namespace {

/// How many times as many steps a level takes as the coarsest. Where the spacing varies too, that
/// makes the error in time fall as fast as the one in space.
double step_ratio(const Settings& given, int level) {
  if (given.vary == Vary::h) return 1;
  if (given.vary == Vary::dt) return std::exp2(level);
  return std::exp2(static_cast<double>(level * expected_order(given)) / given.options.time_order);
}

}  // namespace

int expected_order(const Settings& given) {
  if (given.vary == Vary::dt) return given.options.time_order;
  return given.mask ? 1 : given.options.order;  // A mask's edge moves by up to a spacing.
}

std::vector<Settings> refinement_levels(const Settings& given, GivenGrid place) {
  const std::vector<std::vector<Index>> grids = refinement_grids(given, place);
  const auto steps = static_cast<double>(given.steps);
  const double whole_ratio = step_ratio(given, given.refine - 1);
  const double fewest = place == GivenGrid::coarsest ? steps : std::ceil(steps / whole_ratio);
  if (fewest * whole_ratio > 0x1p53) {
    throw InvalidArgument(fmt::format("--refine {}: the finest run is out of range", given.refine));
  }

  std::vector<Settings> levels(given.refine, given);
  for (int index = 0; index < given.refine; ++index) {
    Settings& level = levels[index];
    const double count = std::round(fewest * step_ratio(given, index));
    level.options.grid = grids[index];
    level.options.accuracy = 0;
    level.options.dt = given.options.dt * (steps / count);
    level.steps = static_cast<Index>(count);
  }
  if (place == GivenGrid::finest && levels.back().steps != given.steps) {
    print_notice(fmt::format(
        "the finest grid takes {} shorter steps instead of {}, so that all end at the same time",
        levels.back().steps, given.steps));
  }
  return levels;
}

}  // namespace slant::cli
