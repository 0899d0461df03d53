// The parts of the baseline's smoothed aggregation that no vendor offers, as plain host loops.
#pragma once

#include <vector>

#include "harness/array.hpp"

namespace slant::bench {

/// A level's unknowns.
struct Nodes {
  std::vector<int> first_rows;    ///< Of each node, and then the end.
  std::vector<double> near_null;  ///< The vectors, one after another.
};

/// With no vectors, a constant.
Nodes finest_nodes(const Csr<double>& a, const std::vector<double>& near_null);

/// The prolongator is `smoother` times `tentative`.
struct ProlongatorFactors {
  Csr<double> smoother;   ///< A step of Jacobi, with weak couplings moved to the diagonal.
  Csr<double> tentative;  ///< Each aggregate's part of the near-null vectors, made orthonormal.
  Nodes coarse;
};

ProlongatorFactors coarsen(const Csr<double>& a, const Nodes& nodes);

/// One over each row's 1-norm. Scaled by them, the matrix has no eigenvalue beyond 1.
std::vector<double> row_scales(const Csr<double>& a);

/// With every entry stored. The matrix must need no pivoting.
Csr<double> dense_inverse(const Csr<double>& a);

}  // namespace slant::bench
