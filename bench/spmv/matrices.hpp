// The seeded matrices and vectors of the SpMV suite, made on the host with all its threads.
#pragma once

#include "harness/array.hpp"

namespace slant::bench {

enum class Shape {
  stencil5,     ///< A square grid with walls.
  stencil7,     ///< A cubic one.
  stencil27,    ///< The same with edge and corner neighbours.
  far_offsets,  ///< Two fields, one after the other, coupled by 5-point stencils.
  long_gaps,    ///< A 5-point stencil, and 8 diagonals that are each absent from half of the rows.
};

/// The entries of a typical row.
int row_length(Shape shape);

/// At least `rows` rows, with random values.
template <Scalar T>
Csr<T> random_matrix(Shape shape, Index rows);

/// H = aL + g diag(phi) of the collision problem, periodic and of order 2, on at least `rows`.
Csr<double> kgs_operator(int dimensions, Index rows);

/// Real and imaginary parts are uniform in [-1, 1).
template <Scalar T>
Array<T> random_array(Index size, std::uint64_t seed);

}  // namespace slant::bench
