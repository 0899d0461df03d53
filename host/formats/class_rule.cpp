#include "formats/class_rule.hpp"

#include <algorithm>

namespace slant::detail {

MatrixStructure count_piece_slots(Index rows, Index cols, int block, std::span<const int> offsets) {
  using kernels::tile_rows;
  MatrixStructure structure{.diagonals = std::ssize(offsets),
                            .dia_slots = std::ssize(offsets) * rows};
  // Both ends of the range of diagonals inside a tile only fall, from one tile to the next.
  auto first = offsets.end();
  auto last = offsets.end();
  for (Index row = 0; row < rows; row += tile_rows) {
    const Index height = std::min<Index>(tile_rows, rows - row);
    while (first != offsets.begin() && first[-1] > -(row + height)) --first;
    while (last != offsets.begin() && last[-1] >= cols - kernels::block_start(row, block)) --last;
    structure.brcsd1_slots += height * (last - first);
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
  for (Index tile = 0; tile < pattern.tiles(); ++tile) {
    structure.brcsd2_slots +=
        pattern.height(tile) * std::ssize(pattern.crossings(pattern.shape_of(tile)));
  }
  structure.matrix_class = class_of(structure);
  return structure;
}

Format format_of_class(int matrix_class) {
  return matrix_class == 1 ? Format::dia : matrix_class == 2 ? Format::brcsd1 : Format::brcsd2;
}

}  // namespace slant::detail
