#pragma once

#include "slant/linear_operator.hpp"

namespace slant {

inline constexpr Index max_jacobi_block_size = 128;

/// The inverse of the blocks on the diagonal of a square matrix; the last block may be smaller.
/// It is computed on the matrix's device from the present values, and does not see later updates.
/// Throws `InvalidArgument`, naming the first block that is singular or not finite.
template <Scalar T>
SLANT_API LinearOperator<T> block_jacobi(const Matrix<T>& a, Index block_size);

/// The same, for a real matrix on vectors of the complex type named.
template <Scalar T>
SLANT_API LinearOperator<T> block_jacobi(const Matrix<typename T::value_type>& a, Index block_size);

/// The inverse of the diagonal: blocks of one row.
template <Scalar T>
LinearOperator<T> jacobi(const Matrix<T>& a) {
  return block_jacobi<T>(a, 1);
}

template <Scalar T>
LinearOperator<T> jacobi(const Matrix<typename T::value_type>& a) {
  return block_jacobi<T>(a, 1);
}

}  // namespace slant
