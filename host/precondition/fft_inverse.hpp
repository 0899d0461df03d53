#pragma once

#include "precondition/grid_stencil.hpp"
#include "precondition/preconditioner.hpp"

namespace slant::detail {

/// How a constant stands for the diagonal e. The transforms invert C = K + centre, and s is C's
/// value on smooth vectors. Where it `splits`, the residual is first divided by 1 + (e - centre) /
/// s, which leaves of it only the product of two factors, each less than 1.
struct TransformFit {
  /// `real` is the range of Re e, less the folds.
  TransformFit(const GridStencil& grid, const Facts& facts, Range real);

  /// The same from the facts alone, which cannot tell the folds from the rest of the diagonal.
  TransformFit(const GridStencil& grid, const Facts& facts);

  /// Whether corrections need no Krylov method.
  bool contracts() const { return splits || contraction < 0.25; }

  bool splits;
  std::complex<double> centre;
  double margin;       ///< The least size of C's eigenvalues, or less.
  double contraction;  ///< What a correction usually leaves of a residual.
  bool definite;
};

template <class T>
SharedPreconditioner<T> make_fft_inverse(Analysis<T>& analysis, const FftOptions& options);

}  // namespace slant::detail
