#pragma once

#include <cmath>
#include <complex>

#include "harness/array.hpp"

namespace slant::bench {

/// |b - Ax| / |b| by a plain loop, from an element of b and one of Ax for each row.
template <class RightSide, class Product>
double plain_residual(Index rows, const RightSide& b, const Product& ax) {
  double error = 0;
  double scale = 0;
#pragma omp parallel for reduction(+ : error, scale)
  for (Index row = 0; row < rows; ++row) {
    error += std::norm(b(row) - ax(row));
    scale += std::norm(b(row));
  }
  return std::sqrt(error / scale);
}

template <Scalar T>
T plain_row_product(const Csr<T>& a, Index row, const T* x) {
  T sum = 0;
  for (int entry = a.row_offsets()[row]; entry < a.row_offsets()[row + 1]; ++entry) {
    sum += a.values.data()[entry] * x[a.columns()[entry]];
  }
  return sum;
}

/// All on the host.
template <Scalar T>
double plain_residual(const Csr<T>& a, const T* b, const T* x) {
  return plain_residual(
      a.rows(), [&](Index row) { return b[row]; },
      [&](Index row) { return plain_row_product(a, row, x); });
}

}  // namespace slant::bench
