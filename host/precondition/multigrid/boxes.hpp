#pragma once

#include <optional>

#include "precondition/multigrid/aggregation.hpp"

namespace slant::detail::multigrid {

/// Boxes of three nodes along each strong axis. Nothing unless the matrix ties only the neighbours
/// on a grid, and each axis is weak throughout, or mostly strong and nowhere faint.
template <class W>
std::optional<Aggregates> aggregate_in_boxes(const LevelMatrix<W>& a, double strength,
                                             Reducer& reducer);

}  // namespace slant::detail::multigrid
