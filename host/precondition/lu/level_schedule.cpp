#include "precondition/lu/level_schedule.hpp"

#include <algorithm>

#include "slant/types.hpp"

namespace slant::detail {
namespace {

/// About four entries for a lane, or fewer while a block has threads to spare.
int lane_bits_for(Index rows, Index entries) {
  constexpr int warp_bits = 5;
  int bits = 0;
  while (bits < warp_bits) {
    const Index lanes = rows << bits;
    if (entries <= (2 * lanes <= kernels::chain_threads ? lanes : 4 * lanes)) break;
    ++bits;
  }
  return bits;
}

}  // namespace

LevelSchedule schedule_levels(Triangle triangle, std::span<const Index> offsets,
                              std::span<const int> columns) {
  struct Load {
    int rows = 0;
    Index entries = 0;
  };
  const int size = static_cast<int>(offsets.size()) - 1;
  const auto row_at = [&](int step) {
    return triangle == Triangle::lower ? step : size - 1 - step;
  };
  std::vector<int> level_of(size);
  std::vector<Load> loads;
  for (int step = 0; step < size; ++step) {
    const int row = row_at(step);
    int level = 0;
    for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      level = std::max(level, level_of[columns[entry]] + 1);
    }
    level_of[row] = level;
    if (level == std::ssize(loads)) loads.emplace_back();
    ++loads[level].rows;
    loads[level].entries += offsets[row + 1] - offsets[row];
  }

  LevelSchedule schedule{std::vector<int>(size), {}, {}};
  std::vector<int> places;
  int first_row = 0;
  for (const auto& [rows, entries] : loads) {
    const int level = static_cast<int>(places.size()), bits = lane_bits_for(rows, entries);
    places.push_back(first_row);
    schedule.levels.push_back({first_row, bits});
    first_row += rows;
    if (rows > 1 && rows + entries >= kernels::wide_level_work) {
      schedule.stages.push_back({level, level + 1, rows, bits});
      schedule.wide_work += rows + entries;
    } else if (schedule.stages.empty() || schedule.stages.back().wide_rows > 0) {
      schedule.stages.push_back({level, level + 1, 0, 0});
    } else {
      ++schedule.stages.back().last;
    }
  }
  schedule.levels.push_back({size, 0});
  for (int row = 0; row < size; ++row) schedule.rows[places[level_of[row]]++] = row;
  return schedule;
}

}  // namespace slant::detail
