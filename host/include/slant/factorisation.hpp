#pragma once

// Incomplete and complete LU, as preconditioners. SuperLU scales, orders and factorises the matrix
// on the host, and the factors are applied on the operator's device. Like those of
// preconditioners.hpp, they take a `Matrix` or a `LinearOperator` made from one, and follow its
// updates. They throw `InvalidArgument`, naming the cause, for a matrix that has no factors, and
// `OutOfMemory` where the factors do not fit.

#include "slant/linear_operator.hpp"

namespace slant {

struct IluOptions {
  /// Entries of the factors below this share of their column's largest are dropped. From 0,
  /// below 1.
  double drop_tolerance = 1e-4;
  /// More is dropped to keep the factors near this multiple of the matrix's entries. From 1.
  double fill_limit = 10;
};

/// An approximate inverse, by incomplete factors.
template <Scalar T>
SLANT_API LinearOperator<T> ilu(const LinearOperator<T>& a, const IluOptions& options = {});

/// The inverse, by complete factors.
template <Scalar T>
SLANT_API LinearOperator<T> lu(const LinearOperator<T>& a);

template <Scalar T>
LinearOperator<T> ilu(const Matrix<T>& a, const IluOptions& options = {}) {
  return ilu(LinearOperator<T>(a), options);
}

template <Scalar T>
LinearOperator<T> lu(const Matrix<T>& a) {
  return lu(LinearOperator<T>(a));
}

}  // namespace slant
