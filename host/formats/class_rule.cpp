#include "formats/class_rule.hpp"

#include <algorithm>

namespace slant::detail {

using kernels::tile_rows;

namespace {

/// The tiles [first, second) in which a diagonal lies inside the matrix.
std::pair<Index, Index> tiles_inside(Index rows, Index cols, int block, Index offset) {
  const Index end_row = std::min(rows, kernels::round_up(cols - offset, block));
  return {std::max<Index>(-offset, 0) / tile_rows, kernels::ceil_div(end_row, tile_rows)};
}

}  // namespace

Index count_inside(Index rows, Index cols, int block, std::span<const int> offsets) {
  Index count = 0;
  for (const int offset : offsets) {
    const auto [first, last] = tiles_inside(rows, cols, block, offset);
    count += last - first;
  }
  return count;
}

MatrixStructure count_piece_slots(Index rows, Index cols, int block, std::span<const int> offsets) {
  MatrixStructure structure{.diagonals = std::ssize(offsets),
                            .dia_slots = std::ssize(offsets) * rows};
  for (const int offset : offsets) {
    const auto [first, last] = tiles_inside(rows, cols, block, offset);
    structure.brcsd1_slots += std::min(last * tile_rows, rows) - first * tile_rows;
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
