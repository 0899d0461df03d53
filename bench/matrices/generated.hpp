// Seeded matrices and vectors, made on the host with all its threads.
#pragma once

#include "harness/array.hpp"
#include "matrices/shapes.hpp"

namespace slant::bench {

/// From a sample of the rows of a large instance.
double mean_row_length(const Shape& shape);

/// The rows at which the values, x and y together take `bytes`.
Index rows_for_bytes(const Shape& shape, std::size_t scalar_bytes, std::size_t bytes);

/// A size that the simulator gets through.
Index smoke_rows(const Shape& shape);

/// At least `rows` rows, with random values. Each variant has its own.
template <Scalar T>
Csr<T> random_matrix(const Shape& shape, Index rows, std::uint64_t variant = 0);

/// Gives all the entries of a diagonal one value, for about that share of the diagonals.
void make_diagonals_constant(Csr<double>& a, double share);

/// H = aL + g diag(phi) of the collision problem, periodic and of order 2, on at least `rows`.
Csr<double> kgs_operator(int dimensions, Index rows);

/// Real and imaginary parts are uniform in [-1, 1).
template <Scalar T>
Array<T> random_array(Index size, std::uint64_t seed);

}  // namespace slant::bench
