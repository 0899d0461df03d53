#pragma once

#include "matrix.hpp"
#include "slant/multigrid.hpp"
#include "slant/preconditioners.hpp"

namespace slant::python {

/// Those that a solver makes for itself.
inline constexpr Names<PreconditionerKind, 8> preconditioner_names{
    "preconditioner", {"auto", "none", "chebyshev", "fft", "jacobi", "amg", "ilu", "lu"}};

/// It does not own a Python function that it calls: the object that it was copied from does.
struct Operator {
  AnyOf<LinearOperator> linear;
  MatrixHandle matrix{};  ///< Whose lock applying it needs, if any.

  std::mutex* lock() const noexcept { return matrix ? &matrix->lock : nullptr; }

  template <Scalar T>
  const LinearOperator<T>& as() const {
    if (const auto* typed = std::get_if<LinearOperator<T>>(&linear)) return *typed;
    throw nb::type_error("the operator acts on vectors of another type");
  }
};

/// From an `Operator`, or from a matrix that is to act on vectors of a type.
Operator operator_from(nb::handle given, nb::dlpack::dtype vectors);

/// `near_null` is a host array of doubles, with one vector after another.
MultigridOptions multigrid_options(Index block_size, nb::handle near_null);

}  // namespace slant::python
