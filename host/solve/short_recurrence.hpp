#pragma once

#include "solve/cycle.hpp"

namespace slant::detail {

/// The Lanczos vectors that are kept. They reach the iterate together, in one pass, so a wider
/// window moves fewer bytes.
inline constexpr int lanczos_window = 5;

/// The window, and two search directions that stand for all the vectors before it.
inline constexpr int short_recurrence_vectors = lanczos_window + 2;

/// A cycle for sigma I + alpha H with H Hermitian. Arnoldi's process is then Lanczos's on H, so it
/// gives the iterates of unrestarted GMRES with a fixed number of vectors. With a vector to hold
/// the `product`, an iteration multiplies once; with null, twice.
template <class T>
CycleResult run_short_recurrence(const CycleTask<T>& task, const ShiftedHermitian<T>& a, T* product,
                                 const Reducer& reducer);

}  // namespace slant::detail
