// Seeded patterns at any size, and ways to combine them.
#pragma once

#include <functional>
#include <vector>

#include "matrices/random.hpp"

namespace slant::bench {

struct Rows {
  Index count = 0;

  /// Appends a row's columns. They may come in any order, twice, or from outside the matrix.
  std::function<void(Index row, std::vector<Index>& columns)> append;

  Index cols = count;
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

/// Linear interpolation to the points of `grid` from every second one along each axis. Not square.
Shape interpolation(int dimensions);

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

/// Columns are uniform within `reach` of the diagonal. Each variant has its own.
Shape random_rows(Lengths lengths, Index reach = anywhere, std::uint64_t variant = 0);

struct PowerLaw {
  Index mean_degree = 8;
  double plateau = 0;  ///< Degrees stop rising within about this share of the vertices, the top.
  std::uint64_t edges = 0;  ///< The variant of the edges.
  std::uint64_t hubs = 0;   ///< The variant of the vertices' order by degree.
};

/// Degrees follow a power law of exponent 2.2, and a vertex draws edges in proportion to its own,
/// so that long rows are also long columns.
Shape power_law_graph(const PowerLaw& law);

/// One of the rows also has that share of all the columns.
Shape with_huge_row(Shape shape, double share, std::uint64_t variant);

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
