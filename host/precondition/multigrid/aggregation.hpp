#pragma once

#include "precondition/multigrid/level_matrix.hpp"

namespace slant::detail::multigrid {

struct Aggregates {
  Array<int> of_nodes;  ///< `no_aggregate` for one that is left to the smoother.
  Index count;
  double strength;  ///< Of the ties that a prolongator should be smoothed along.
};

/// Groups the nodes along their strong ties. `mirrored` is for a matrix with no symmetry.
template <class W>
Aggregates aggregate(const LevelMatrix<W>& a, double strength, bool mirrored, Reducer& reducer);

}  // namespace slant::detail::multigrid
