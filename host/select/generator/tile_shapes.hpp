#pragma once

#include <vector>

#include "formats/layout.hpp"

namespace slant::detail {

/// These bound a generated kernel's size, and the time to compile it, for any pattern.
inline constexpr Index max_shapes = 8;
inline constexpr Index max_terms = 192;

enum class TermGroup { stored, full, gapped };

/// One segment of each of a shape's tiles.
struct Term {
  TermGroup group;
  kernels::Segment segment;
  bool same_presence = true;  ///< Else each tile has its own, in the table.
};

/// Tiles that sum the same diagonals in the same order, and have gaps in the same ones.
struct TileShape {
  std::vector<Term> terms;
  Index tiles = 0;
};

/// The shapes that get their own code.
struct DominantShapes {
  std::vector<TileShape> shapes;
  std::vector<unsigned char> by_tile;  ///< A shape's place from 1, or 0 for none of them.
  double share = 0;                    ///< Of all the tiles' segments.

  Index terms() const;
};

DominantShapes find_dominant_shapes(const Layout& layout);

bool has_every_row(const kernels::Presence& presence);

}  // namespace slant::detail
