#pragma once

#include "common/diagonal_view.hpp"

namespace slant::kernels {

/// Where a kernel puts its sums, in device memory. Work is cut into parts that the size alone
/// decides, and their sums are added in a fixed order, so every run gives the same bits.
struct Sums {
  double* partials = nullptr;
  double* totals = nullptr;  ///< Null asks for no sums.
};

/// The most parts that a vector kernel uses. A product may use one for each tile.
inline constexpr Index max_parts = 1024;

/// The most sums that any kernel but Gram-Schmidt's takes.
inline constexpr int max_sums = 3;

/// Parts are whole tiles in every kernel.
SLANT_INLINE constexpr Index partial_count(Index rows, Index vector_sums) {
  const Index tiles = ceil_div(rows, tile_rows);
  return larger(tiles * max_sums, smaller(tiles, max_parts) * vector_sums);
}

}  // namespace slant::kernels
