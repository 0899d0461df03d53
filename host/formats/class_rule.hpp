#pragma once

#include "formats/tile_pattern.hpp"
#include "slant/matrix.hpp"

namespace slant::detail {

/// Counts the slots of each format without building it, and applies the three-class rule.
/// Leaves `constant_diagonals` at 0.
MatrixStructure classify(const TilePattern& pattern);

Format format_of_class(int matrix_class);

}  // namespace slant::detail
