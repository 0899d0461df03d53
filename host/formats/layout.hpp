#pragma once

#include <vector>

#include "formats/tile_pattern.hpp"
#include "slant/matrix.hpp"

namespace slant::detail {

/// Where a format puts each value: the tables that kernels read, still on the host.
struct Layout {
  std::vector<kernels::TileKind> kinds;
  std::vector<int> tile_kinds;
  std::vector<kernels::Segment> segments;
  Index values = 0;

  /// The most segments that it can come to have, whichever diagonals are stored.
  Index most_segments = 0;

  /// What a product reads of the matrix: the tables, and each 32-byte sector that holds an entry.
  Index streamed_bytes = 0;

  kernels::Tile tile(Index number) const { return kinds[tile_kinds[number]].at(number); }
  std::vector<kernels::Tile> tiles() const;

  /// The same on a device, where a kernel writes them if they are many.
  Array<kernels::Tile> tiles_on(const Device& device) const;
};

/// Cuts the rows into the format's pieces. Each piece has a stream of values for each of its
/// diagonals that is `stored`; the other diagonals are constants.
Layout lay_out(const TilePattern& pattern, Format format, const std::vector<bool>& stored,
               Index value_bytes, DeviceKind device);

/// The most values of a layout whose tiles have this many streams in all.
Index most_values(Index tiles, Index streams, Index value_bytes, DeviceKind device);

}  // namespace slant::detail
