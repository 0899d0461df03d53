#pragma once

#include "formats/tile_pattern.hpp"
#include "slant/matrix.hpp"

namespace slant::detail {

/// Over all tiles, the diagonals that lie inside the matrix there: BRCSD-I's streams.
Index count_inside(Index rows, Index cols, int block, std::span<const int> offsets);

/// Counts the diagonals and the slots of DIA and BRCSD-I, which the offsets alone decide.
MatrixStructure count_piece_slots(Index rows, Index cols, int block, std::span<const int> offsets);

int class_of(const MatrixStructure& slots);

/// Counts the slots of each format without building it, and applies the three-class rule.
/// Leaves `constant_diagonals` at 0.
MatrixStructure classify(const TilePattern& pattern);

Format format_of_class(int matrix_class);

}  // namespace slant::detail
