#pragma once

#include "operators/analysis.hpp"

namespace slant::detail {

/// The steps that `estimate_reach` takes.
inline constexpr int reach_steps = 40;

/// With R the rows' radii, Gershgorin's theorem says -R <= K <= R for Hermitian couplings K. Where
/// a row's have unlike signs, as in a stencil of high order, a smaller multiple of R bounds one
/// side. This estimates both multiples. They do not depend on the diagonal, and so outlast its
/// updates.
template <class T>
Range estimate_reach(Analysis<T>& analysis);

}  // namespace slant::detail
