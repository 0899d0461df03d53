#pragma once

#include <algorithm>
#include <cmath>
#include <complex>

#include "slant/linear_operator.hpp"

namespace slant::detail {

struct Range {
  double low = 0;
  double high = 0;

  double middle() const { return (low + high) / 2; }
  double width() const { return high - low; }
  double extent() const { return std::max(std::abs(low), std::abs(high)); }
  double nearest(double to) const { return std::max(low, std::min(to, high)); }
  bool has_one_sign() const { return low > 0 || high < 0; }
};

/// Writes sigma I + alpha H as unit (K + e), where the couplings K are turn times H's, and the
/// diagonal e is shift + turn times H's. That brings K near to 1, and makes it Hermitian if any
/// factor can. A new diagonal leaves it as it is.
struct Frame {
  std::complex<double> unit = 1;
  std::complex<double> turn = 1;
  std::complex<double> shift = 0;
  double size = 1;  ///< Of H: a power of two, so that the bits do not depend on it.
  bool hermitian_couplings = false;
  bool real_couplings = false;  ///< And symmetric.
  Index version = 0;            ///< Of the couplings.
};

/// What an operator says of itself. Only a matrix is `measured`, and has the ranges.
struct Facts : OperatorProperties {
  bool measured = false;
  Frame frame{};

  // These are in the frame.
  Range spectrum{};   ///< Holds the eigenvalues of K + Re e, if K is Hermitian.
  Range real{};       ///< Re e
  Range imaginary{};  ///< Im e
  Range prepared{};   ///< See `kernels::Preparation`.
  double radius = 0;  ///< The greatest of K's rows.

  double least_norm = 0;         ///< Of the rows.
  bool strong_diagonal = false;  ///< Every row's is over a fifth of its norm.

  /// A lower bound on the size of e, and an upper one.
  Range diagonal_sizes() const {
    return {std::hypot(real.nearest(0), imaginary.nearest(0)),
            std::hypot(real.extent(), imaginary.extent())};
  }
};

}  // namespace slant::detail
