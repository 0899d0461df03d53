#pragma once

// Aggregates that are boxes of a grid. The coarse level is then a grid too, with few diagonals.

#include "common/multigrid/aggregation_ops.hpp"

namespace slant::kernels::multigrid {

/// A number for each axis. x is the fastest.
struct Triple {
  int x;
  int y;
  int z;
};

SLANT_INLINE Triple place_in(Triple grid, int node) {
  const int line = node / grid.x, plane = line / grid.y;
  return {node - line * grid.x, line - plane * grid.y, plane};
}

/// How a row is tied to the planes before and after it on one axis.
struct AxisTies {
  int extent;
  int at;
  double before = 0;
  double after = 0;

  /// False if the place is no neighbour, even on a periodic axis.
  SLANT_INLINE bool add(int place, double tie) {
    const int step = place - at;
    if (step == 1) after += tie;
    if (step == -1) before += tie;
    return (step >= -1 && step <= 1) || step == extent - 1 || step == 1 - extent;
  }

  SLANT_INLINE double strongest() const { return before > after ? before : after; }

  SLANT_INLINE void count(double least, double& strong, double& weak) const {
    const int sides = (at > 0 ? 1 : 0) + (at < extent - 1 ? 1 : 0);
    const int strong_sides = (before >= least ? 1 : 0) + (after >= least ? 1 : 0);
    strong += strong_sides;
    weak += sides - strong_sides;
  }
};

/// Sums: the entries that do not fit the grid, then for each axis its strong ties and its weak
/// ones.
template <class W>
struct SurveyGrid {
  static constexpr int sum_count = 7;

  Index size;
  ScaledRows<W> a;
  Triple grid;
  double strength;
  Sums sums{};

  SLANT_INLINE void operator()(Index row, double* totals) const {
    if (a.isolated[row]) return;
    const Triple at = place_in(grid, static_cast<int>(row));
    AxisTies x{grid.x, at.x}, y{grid.y, at.y}, z{grid.z, at.z};
    for (Index k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
      const Triple to = place_in(grid, a.columns[k]);
      const double tie = -real_part(times(a.values[k], a.inverses[row]));
      if (!x.add(to.x, tie) || !y.add(to.y, tie) || !z.add(to.z, tie)) totals[0] += 1;
    }
    double strongest = 0x1p-1000;
    raise_peak(strongest, x.strongest());
    raise_peak(strongest, y.strongest());
    raise_peak(strongest, z.strongest());
    const double least = strength * strongest + 0x1p-1000;
    x.count(least, totals[1], totals[2]);
    y.count(least, totals[3], totals[4]);
    z.count(least, totals[5], totals[6]);
  }
};

/// The last box on an axis takes what is left.
struct NumberBoxes {
  Index size;
  Triple grid;
  Triple box;
  Triple boxes;
  const bool* isolated;
  int* aggregates;

  SLANT_INLINE void operator()(Index node) const {
    const Triple at = place_in(grid, static_cast<int>(node));
    const Index x = smaller(at.x / box.x, boxes.x - 1), y = smaller(at.y / box.y, boxes.y - 1),
                z = smaller(at.z / box.z, boxes.z - 1);
    aggregates[node] =
        isolated[node] ? no_aggregate : static_cast<int>(x + boxes.x * (y + boxes.y * z));
  }
};

}  // namespace slant::kernels::multigrid
