#pragma once

#include "precondition/preconditioner.hpp"

namespace slant::detail {

/// The most degree that it takes for itself under a Krylov method, on a Hermitian operator.
inline constexpr int usual_chebyshev_degree = 16;

/// Whether corrections by the polynomial converge, at about the rate that the bounds promise.
bool chebyshev_contracts(const Facts& facts, Index rows);

template <class T>
SharedPreconditioner<T> make_chebyshev(Analysis<T>& analysis, const ChebyshevOptions& options);

}  // namespace slant::detail
