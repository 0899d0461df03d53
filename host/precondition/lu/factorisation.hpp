#pragma once

#include "precondition/preconditioner.hpp"
#include "slant/factorisation.hpp"

namespace slant::detail {

struct FactorMemory {
  std::size_t host;    ///< At the peak of the factorisation.
  std::size_t device;  ///< For as long as the factors are kept.
};

/// For factors with `fill` times the operator's entries: an ILU's fill limit, or a guess for an LU,
/// whose fill only its pivots decide. It reads no entry.
template <class T>
FactorMemory factor_memory(const OperatorState<T>& a, double fill);

template <class T>
SharedPreconditioner<T> make_ilu(Analysis<T>& analysis, const IluOptions& options);

template <class T>
SharedPreconditioner<T> make_lu(Analysis<T>& analysis);

}  // namespace slant::detail
