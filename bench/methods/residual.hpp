#pragma once

#include <cmath>
#include <complex>

#include "slant/types.hpp"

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

}  // namespace slant::bench
