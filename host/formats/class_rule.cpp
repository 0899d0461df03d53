#include "formats/class_rule.hpp"

#include <algorithm>

namespace slant::detail {

using kernels::tile_rows;

std::vector<Index> count_inside(Index rows, Index cols, int block, std::span<const int> offsets) {
  std::vector<Index> counts;
  counts.reserve(kernels::ceil_div(rows, tile_rows));
  // Both ends of the range of diagonals inside a tile only fall, from one tile to the next.
  auto first = offsets.end();
  auto last = offsets.end();
  for (Index row = 0; row < rows; row += tile_rows) {
    while (first != offsets.begin() && first[-1] > -std::min(row + tile_rows, rows)) --first;
    while (last != offsets.begin() && last[-1] >= cols - kernels::block_start(row, block)) --last;
    counts.push_back(last - first);
  }
  return counts;
}

MatrixStructure count_piece_slots(Index rows, Index cols, int block, std::span<const int> offsets) {
  MatrixStructure structure{.diagonals = std::ssize(offsets),
                            .dia_slots = std::ssize(offsets) * rows};
  for (Index row = 0; const Index inside : count_inside(rows, cols, block, offsets)) {
    structure.brcsd1_slots += std::min<Index>(tile_rows, rows - row) * inside;
    row += tile_rows;
  }
  return structure;
}

int class_of(const MatrixStructure& slots) {
  // BRCSD-II never stores more than the others, but their fewer pieces mean longer streams.
  constexpr double margin = 1.03;
  const auto near_least = [&](Index count) {
    return static_cast<double>(count) <= margin * static_cast<double>(slots.brcsd2_slots);
  };
  return near_least(slots.dia_slots) ? 1 : near_least(slots.brcsd1_slots) ? 2 : 3;
}

MatrixStructure classify(const TilePattern& pattern) {
  MatrixStructure structure =
      count_piece_slots(pattern.rows(), pattern.cols(), pattern.block(), pattern.offsets());
  for (Index shape = 0; shape < pattern.shapes(); ++shape) {
    Index rows = pattern.uses(shape) * tile_rows;
    if (shape == pattern.tile_shapes().back()) rows -= pattern.tiles() * tile_rows - pattern.rows();
    structure.brcsd2_slots += rows * std::ssize(pattern.crossings(shape));
  }
  structure.matrix_class = class_of(structure);
  return structure;
}

Format format_of_class(int matrix_class) {
  return matrix_class == 1 ? Format::dia : matrix_class == 2 ? Format::brcsd1 : Format::brcsd2;
}

}  // namespace slant::detail
