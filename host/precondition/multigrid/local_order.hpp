#pragma once

#include "precondition/multigrid/block_matrix.hpp"

namespace slant::detail::multigrid {

/// Whether neighbouring nodes have numbers so far apart that a CPU would mostly wait for memory.
bool is_scattered(const BlockPattern& a);

/// The lists that `a` was made from, with the nodes numbered breadth first. `order` takes the old
/// number of each scalar row. It is only for the CPU, where one thread's search takes little time.
RowLists in_local_order(const RowLists& lists, const BlockPattern& a, Array<int>& order);

}  // namespace slant::detail::multigrid
