#pragma once

#include "common/arithmetic.hpp"

namespace slant::kernels {

/// One axis of a finite-difference Laplacian.
struct StencilAxis {
  Index points;
  Index stride;
  double weights[3];  ///< By distance.
};

/// Assembles the Laplacian of a 2D or 3D grid as sorted CSR, a row at a time.
struct AssembleLaplacian {
  Index size;
  int dimensions;
  int reach;  ///< Half the order.
  bool periodic;
  StencilAxis axes[3];
  Index* offsets;
  int* columns;
  double* values;

  /// The neighbours on one axis of its first j points. Walls cut some off.
  SLANT_INLINE Index neighbours_before(const StencilAxis& axis, Index j) const {
    Index count = 2 * Index{reach} * j;
    if (periodic) return count;
    for (int distance = 1; distance <= reach; ++distance) {
      count -= smaller(j, distance) + larger(0, j - (axis.points - distance));
    }
    return count;
  }

  /// The closed form saves a scan.
  SLANT_INLINE Index entries_before(Index row) const {
    Index count = row;
    for (int k = 0; k < dimensions; ++k) {
      const StencilAxis& axis = axes[k];
      const Index line = row / axis.stride;
      const Index j = line % axis.points;
      const Index before = neighbours_before(axis, j);
      count += (line / axis.points * neighbours_before(axis, axis.points) + before) * axis.stride +
               row % axis.stride * (neighbours_before(axis, j + 1) - before);
    }
    return count;
  }

  SLANT_INLINE double centre(Index row) const {
    // In 2D the last axis has weights of 0.
    double sum = axes[0].weights[0] + axes[1].weights[0] + axes[2].weights[0];
    if (periodic || reach == 1) return sum;
    for (int k = 0; k < dimensions; ++k) {
      const StencilAxis& axis = axes[k];
      const Word j =
          static_cast<Word>(row) / static_cast<Word>(axis.stride) % static_cast<Word>(axis.points);
      // Odd reflection at a wall folds the neighbour beyond it onto the point itself.
      if (j == 0 || j == axis.points - 1) sum -= axis.weights[2];
    }
    return sum;
  }

  SLANT_INLINE void operator()(Index row) const {
    Index entry = entries_before(row);
    if (row == 0) offsets[0] = 0;
    const auto put = [&](Index shift, double value) {
      columns[entry] = static_cast<int>(row + shift);
      values[entry++] = value;
    };

    // Columns rise if the slowest axis comes first on the left of the diagonal, and last on the
    // right, with the neighbours that wrap around outermost.
    for (int k = 0; k < dimensions; ++k) {
      const StencilAxis& axis = axes[k];
      const Index j = row / axis.stride % axis.points;
      for (int d = 1; periodic && d <= reach; ++d) {
        if (j + d >= axis.points) put((d - axis.points) * axis.stride, axis.weights[d]);
      }
      for (int d = reach; d >= 1; --d) {
        if (j - d >= 0) put(-d * axis.stride, axis.weights[d]);
      }
    }
    put(0, centre(row));
    for (int k = dimensions - 1; k >= 0; --k) {
      const StencilAxis& axis = axes[k];
      const Index j = row / axis.stride % axis.points;
      for (int d = 1; d <= reach; ++d) {
        if (j + d < axis.points) put(d * axis.stride, axis.weights[d]);
      }
      for (int d = reach; periodic && d >= 1; --d) {
        if (j - d < 0) put((axis.points - d) * axis.stride, axis.weights[d]);
      }
    }
    offsets[row + 1] = entry;
  }
};

}  // namespace slant::kernels
