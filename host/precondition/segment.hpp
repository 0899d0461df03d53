#pragma once

#include <numbers>

#include "operators/facts.hpp"
#include "slant/preconditioners.hpp"

namespace slant::detail {

/// A segment of the complex plane that holds a spectrum. With T the matrix that maps it to [-1, 1]
/// and 0 to zeta, n steps of Chebyshev's iteration multiply a residual by T_n(T) / T_n(zeta).
struct Segment {
  Range real;
  double imaginary = 0;

  std::complex<double> centre() const { return {real.middle(), imaginary}; }

  /// A segment may be a point. Widening it keeps the weights in range, and costs nothing.
  double half_length() const { return std::max(real.width() / 2, 1e-4 * std::abs(centre())); }
  std::complex<double> zeta() const { return -centre() / half_length(); }

  double condition() const {
    return std::hypot(real.extent(), imaginary) / std::hypot(real.nearest(0), imaginary);
  }

  /// Each step divides the residual by about exp(rate).
  double rate() const { return std::acosh(zeta()).real(); }

  /// Rounding a correction to single precision leaves this much of a residual.
  double rounding() const { return std::numeric_limits<float>::epsilon() * condition(); }

  /// False where it is so long that no polynomial is sure to halve a residual: the degree would
  /// pass the limit, or rounding would outweigh the gain.
  bool is_of_use() const {
    return std::cosh(rate() * max_chebyshev_degree) > 2 && rounding() < 0.1 &&
           std::abs(centre()) < 1e30;
  }

  /// The polynomials, each in single precision, that it takes to divide a residual by `reduction`.
  int rounds_for(double reduction) const {
    const double rounds = std::ceil(std::log(reduction) / std::log(std::max(1 / rounding(), 16.0)));
    return rounds > 1 ? static_cast<int>(std::min(rounds, 1000.0)) : 1;
  }

  /// Their products together.
  double products_for(double reduction) const {
    return (std::log(reduction) + rounds_for(reduction) * std::numbers::ln2) / rate();
  }
};

/// That of an operator with Hermitian couplings, at the least imaginary part of its diagonal.
inline Segment segment_of(const Facts& facts) {
  return {facts.spectrum, facts.hermitian ? 0 : facts.imaginary.nearest(0)};
}

}  // namespace slant::detail
