#pragma once

#include "precondition/multigrid/level_matrix.hpp"

namespace slant::detail::multigrid {

struct Aggregates {
  Array<int> of_nodes;  ///< `no_aggregate` for one that is left to the smoother.
  Index count;
};

/// Groups the nodes along their strong ties. `mirrored` is for a matrix with no symmetry.
template <class W>
Aggregates aggregate(const LevelMatrix<W>& a, int block_size, double strength, bool mirrored,
                     Reducer& reducer);

/// What the coarse levels must be able to represent. With no vectors, it is one constant.
struct NearNull {
  int block_size;
  int count;
  Array<double> vectors;

  bool is_constant() const noexcept { return vectors.size() == 0; }
};

/// The prolongator that has each aggregate's part of the vectors. Those become the next level's.
template <class W>
Matrix<W> tentative_prolongator(const Aggregates& aggregates, NearNull& near_null);

}  // namespace slant::detail::multigrid
