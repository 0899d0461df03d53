#pragma once

#include "precondition/multigrid/aggregation.hpp"

namespace slant::detail::multigrid {

/// What the coarse levels must be able to represent. With no vectors, it is one constant.
struct NearNull {
  int count;
  Array<double> vectors;

  bool is_constant() const noexcept { return vectors.size() == 0; }
};

/// Makes prolongators that have each aggregate's part of the near-null vectors.
template <class W>
class Prolongation {
public:
  /// `near_null` becomes the next level's.
  Prolongation(const LevelMatrix<W>& a, Aggregates aggregates, NearNull& near_null,
               Reducer& reducer);

  BlockMatrix<Single<W>> tentative() const;
  BlockMatrix<Single<W>> smoothed(double damping) const;

private:
  BlockMatrix<Single<W>> own_aggregates() const;
  BlockMatrix<Single<W>> with_blocks(int longest, double damping) const;
  BlockMatrix<Single<W>> packed(RowLists& lists, int height, int width,
                                const Single<W>* scalars) const;

  const LevelMatrix<W>& a_;
  Aggregates aggregates_;
  NearNull near_null_;  // Orthonormal on each aggregate.
  Reducer& reducer_;
};

}  // namespace slant::detail::multigrid
