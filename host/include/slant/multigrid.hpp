#pragma once

#include <vector>

#include "slant/linear_operator.hpp"

namespace slant {

inline constexpr Index max_multigrid_block_size = 16;
inline constexpr Index max_near_null_vectors = 16;

struct MultigridOptions {
  /// From 0 to 1. Coarsening follows the couplings that have this share of their rows' strongest.
  double strength = 0.4;

  /// The unknowns of each node, which are consecutive: 3 for elasticity in 3D. With 0, the
  /// matrix shows them.
  Index block_size = 0;

  /// Vectors that the operator nearly annihilates away from boundaries, one after another: for
  /// elasticity, the rigid motions. With none, each of a node's unknowns has a constant.
  std::vector<double> near_null{};
};

/// One cycle of algebraic multigrid by smoothed aggregation, in single precision. It is built on
/// the operator's device, and follows the updates of its matrix. It throws `InvalidArgument` for a
/// function, a zero on the diagonal of a row that has other entries, or an entry that is not
/// finite.
template <Scalar T>
SLANT_API LinearOperator<T> amg(const LinearOperator<T>& a, const MultigridOptions& options = {});

template <Scalar T>
LinearOperator<T> amg(const Matrix<T>& a, const MultigridOptions& options = {}) {
  return amg(LinearOperator<T>(a), options);
}

}  // namespace slant
