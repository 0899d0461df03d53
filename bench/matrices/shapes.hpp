// Seeded square patterns at any size, and ways to combine them.
#pragma once

#include <functional>
#include <vector>

#include "matrices/random.hpp"

namespace slant::bench {

struct Rows {
  Index count = 0;

  /// Appends a row's columns. They may come in any order, twice, or from outside the matrix.
  std::function<void(Index row, std::vector<Index>& columns)> append;
};

/// Gives at least that many rows.
using Shape = std::function<Rows(Index at_least)>;

/// The side of a grid of at least `points`: a round number, or if small an awkward one.
Index grid_side(int dimensions, Index points);

struct Stencil {
  int dimensions = 2;
  Index reach = 1;
  bool corners = false;  ///< The whole box around a point, and not only the axes through it.
  bool periodic = false;
};

/// A grid with equal sides.
Shape grid(const Stencil& stencil);

Shape diagonals(std::vector<Index> offsets);

/// 5-point grids of about `rows` each, one after the other and each with its own width.
Shape patches(Index rows);

/// A 5-point stencil, and 8 diagonals that are each absent from half of the runs of 10,000 rows.
Shape long_gaps();

/// Draws the length of a row.
using Lengths = std::function<Index(Dice&)>;

Lengths lengths_between(Index least, Index most);

/// `length` in that share of the rows, and 0 in the rest.
Lengths rare_lengths(double share, Index length);

/// The share of rows of length k falls as k to the power of minus `exponent`.
Lengths power_law_lengths(double exponent, Index least, Index most);

inline constexpr Index anywhere = Index{1} << 31U;

/// Columns are uniform within `reach` of the diagonal.
Shape random_rows(Lengths lengths, Index reach = anywhere);

/// The entries of both, at the size of the first.
Shape overlay(Shape first, Shape second);

/// Each diagonal is present in `share` of the runs of `run_length` rows.
Shape with_gaps(Shape shape, double share, Index run_length);

/// Several fields, stored one after the other, each coupled to each by the shape.
Shape fields(Shape shape, Index count);

/// Several unknowns a node, stored together: each entry becomes a block. Off the main diagonal,
/// the blocks all keep the same `share` of their places, and their own diagonals.
Shape blocks(Shape nodes, Index size, double share = 1);

}  // namespace slant::bench
