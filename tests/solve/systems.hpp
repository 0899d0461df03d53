// Matrices that the tests of solvers share.
#pragma once

#include <cmath>

#include "support/any_solver.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/plain_kgs.hpp"

namespace slant::test {

using Kind = PreconditionerKind;

inline constexpr std::array every_format{Format::dia,       Format::brcsd1, Format::brcsd2,
                                         Format::indexbdia, Format::csr,    Format::sell};

/// Minus the Laplacian of a grid whose spacing is 1, from the tests' own loops.
inline Csr poisson(const std::vector<Index>& grid, bool periodic = false, int order = 2) {
  kgs::Options options{.grid = grid,
                       .boundary = periodic ? kgs::Boundary::periodic : kgs::Boundary::dirichlet,
                       .order = order};
  for (const Index n : grid) options.box.push_back({0, static_cast<double>(periodic ? n : n + 1)});
  Csr a = canonical(plain_laplacian(options));
  a.values = combine(-1, a.values);
  return a;
}

/// Minus the central difference of order 2 `reach` along each axis, reflected oddly at walls.
inline Csr wide_poisson(const std::vector<Index>& grid, bool periodic, int reach) {
  Index size = 1;
  for (const Index n : grid) size *= n;
  Csr a{.rows = size, .cols = size, .row_offsets = {0}};
  const auto put = [&](Index column, double value) {
    a.columns.push_back(static_cast<int>(column));
    a.values.emplace_back(value);
  };
  for (Index row = 0; row < size; ++row) {
    Index stride = size;
    for (const Index n : grid) {
      stride /= n;
      const Index place = row / stride % n;
      double ratio = -1;
      for (int k = 1; k <= reach; ++k) {
        ratio *= -(reach - k + 1.0) / (reach + k);
        const double weight = 2 * ratio / (k * k);
        put(row, 2 * weight);
        for (const Index to : {place - k, place + k}) {
          const bool outside = to < 0 || to >= n;
          const Index image = !outside ? to : periodic ? (to + n) % n : (to < 0 ? -2 : 2 * n) - to;
          if (image < 0 || image >= n) continue;  // On the wall.
          put(row + (image - place) * stride, outside && !periodic ? weight : -weight);
        }
      }
    }
    a.row_offsets.push_back(std::ssize(a.columns));
  }
  return canonical(a);
}

/// The matrix with `of_row` added to its diagonal.
inline Csr with_diagonal(const Csr& a, const std::function<Complex(Index)>& of_row) {
  Values diagonal(a.rows);
  for (Index row = 0; row < a.rows; ++row) diagonal[row] = of_row(row);
  return canonical(plus_diagonal(1, a, diagonal));
}

/// Between 0 and 1.
inline double bump(Index row) {
  return std::pow(std::sin(0.05 * static_cast<double>(row)), 2);
}

/// Diffusion between walls, with a coefficient that varies by `decades` from edge to edge.
inline Csr diffusion(const std::vector<Index>& grid, double decades) {
  Csr a = poisson(grid);
  Values sums(a.rows);
  for_each_entry(a, [&](Index row, Index column, Complex& value) {
    value = row == column ? 0 : -std::pow(10, decades * bump(row + column));
    sums[row] -= value;
  });
  return with_diagonal(a, [&](Index row) { return sums[row] + (row < grid.back() ? 1.0 : 0.0); });
}

/// The same couplings with no walls: each row sums to zero.
inline Csr without_walls(const Csr& a) {
  const Values sums = product(a, Values(a.rows, 1));
  return with_diagonal(a, [&](Index row) { return -sums[row]; });
}

/// With zeros in this row and this column.
inline Csr without_unknown(Csr a, Index unknown) {
  for_each_entry(a, [&](Index row, Index column, Complex& value) {
    if (row == unknown || column == unknown) value = 0;
  });
  return a;
}

/// With its rows in reverse, so that nothing is on the diagonal and only pivots can solve it.
inline Csr upside_down(const Csr& a) {
  Csr turned{a.rows, a.cols};
  for (Index row = a.rows - 1; row >= 0; --row) {
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      turned.columns.push_back(a.columns[k]);
      turned.values.push_back(a.values[k]);
    }
    turned.row_offsets.push_back(std::ssize(turned.values));
  }
  return turned;
}

inline Values diagonal_of(Csr a) {
  Values diagonal(a.rows);
  for_each_entry(a, [&](Index row, Index column, Complex& value) {
    if (row == column) diagonal[row] += value;
  });
  return diagonal;
}

}  // namespace slant::test
