#pragma once

// Who is whose neighbour, on a grid with walls, wrap-around or a mask.

#include "common/arithmetic.hpp"

namespace slant::kernels {

/// A neighbour as a stencil sees it: the field at `offset` along the line, times `sign`.
struct Image {
  int offset;
  int sign;  ///< 0 on a wall.
};

/// The grid line through a point, along one axis.
struct GridLine {
  Index stride;
  int points;
  int place;

  // The points on each side before a wall, up to the depth that was asked for.
  int behind;
  int ahead;

  /// Whether neither a wall nor an end of the axis is within `depth`.
  SLANT_INLINE bool is_open(int depth) const {
    return smaller(behind, place) >= depth && smaller(ahead, points - 1 - place) >= depth;
  }

  /// From the point's index to that of the one at `offset`, around the ends.
  SLANT_INLINE Index shift(int offset) const {
    while (offset >= points - place) offset -= points;
    while (offset < -place) offset += points;
    return offset * stride;
  }

  /// A field goes on beyond a wall as its own odd reflection, which keeps a stencil symmetric and
  /// of full order. Between near walls it is reflected again and again.
  SLANT_INLINE Image image(int offset) const {
    int sign = 1;
    for (; offset > ahead || offset < -behind; sign = -sign) {
      const int wall = offset > 0 ? ahead + 1 : -behind - 1;
      if (offset == wall) return {0, 0};
      offset = 2 * wall - offset;
    }
    return {offset, sign};
  }
};

struct Lattice {
  int dimensions;
  bool periodic;
  int points[3];
  Index strides[3];
  const double* mask;  ///< Zero outside the domain. Null for none.

  SLANT_INLINE bool is_inside(Index i) const { return mask == nullptr || mask[i] != 0; }

  SLANT_INLINE int place(Index i, int axis) const {
    return static_cast<int>(static_cast<Word>(i) / static_cast<Word>(strides[axis]) %
                            static_cast<Word>(points[axis]));
  }

  /// For a point inside.
  SLANT_INLINE GridLine line(Index i, int axis, int depth) const {
    GridLine found{strides[axis], points[axis], place(i, axis), depth, depth};
    if (!periodic) {
      found.behind = static_cast<int>(smaller(depth, found.place));
      found.ahead = static_cast<int>(smaller(depth, found.points - 1 - found.place));
    }
    if (mask == nullptr) return found;
    for (int d = 1; d <= found.behind; ++d) {
      if (mask[i + found.shift(-d)] == 0) found.behind = d - 1;
    }
    for (int d = 1; d <= found.ahead; ++d) {
      if (mask[i + found.shift(d)] == 0) found.ahead = d - 1;
    }
    return found;
  }
};

}  // namespace slant::kernels
