#pragma once

#include "precondition/preconditioner.hpp"
#include "slant/multigrid.hpp"

namespace slant::detail {

/// Throws `InvalidArgument` for an operator that it cannot serve, and `OutOfMemory` before it
/// starts if what a set-up usually takes does not fit.
template <class T>
SharedPreconditioner<T> make_multigrid(Analysis<T>& analysis, const MultigridOptions& options);

}  // namespace slant::detail
