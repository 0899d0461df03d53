#pragma once

#include "precondition/multigrid/cycle.hpp"
#include "precondition/multigrid/level_matrix.hpp"

namespace slant::detail::multigrid {

/// Gives `rounded` the values of diag(left) A diag(right), and first a format if it has none.
/// Either factor may be null.
template <class W>
void store_rounded(const Plain<W>& a, const Lowered<W>* left, const Lowered<W>* right,
                   std::optional<Matrix<typename Level<W>::Rounded>>& rounded, Reducer& reducer);

}  // namespace slant::detail::multigrid
