#pragma once

#include "solve/methods/iteration.hpp"

namespace slant::detail {

/// How near an iterate is to the solution. All three are relative to b.
struct Standing {
  double residual = 0;
  double row_scaled = 0;  ///< 0 where it is not needed.
  double floor = 0;       ///< What rounding x alone may leave.

  bool meets(double tolerance) const { return residual <= tolerance && row_scaled <= tolerance; }

  /// By more than the share `margin`. Once the plain residual is small enough, both count;
  /// but a method reduces the plain one, and takes the other down only in the end.
  bool beats(const Standing& other, double tolerance, double margin = 0) const {
    if (!(other.residual <= tolerance)) return residual < other.residual * (1 - margin);
    return meets(tolerance) || residual < other.residual * (1 - std::max(margin, 1e-3)) ||
           (residual <= tolerance &&
            residual * row_scaled < other.residual * other.row_scaled * (1 - margin));
  }
};

/// Whether a length can be squared, and multiplied by another such, within T's range.
template <class T>
bool is_moderate(double norm, int share = 8) {
  const int bound = std::numeric_limits<RealOf<T>>::max_exponent / share;
  return norm >= std::ldexp(1.0, -bound) && norm <= std::ldexp(1.0, bound);
}

/// Measures the iterates of one solve, so that "converged" is a promise about x. b and the
/// residuals are measured times a scale, which keeps their squares in range.
template <class T>
class Judge {
public:
  /// `squared_b` may have overflowed or vanished.
  Judge(const Space<T>& space, const T* b, double squared_b, double tolerance);

  double scale() const noexcept { return scale_; }
  double b_norm() const noexcept { return b_norm_; }

  /// Whether residuals are scaled or compensated. A cycle then solves for the correction alone.
  bool is_indirect() const noexcept { return scale_ != 1 || careful_; }

  /// The residual is left in the first vector if `keep` is set, or if it `is_indirect`.
  Standing measure(const Tools<T>& tools, const T* x, bool keep);

  /// The same from the sums of a residual that was not scaled, which serve unless they leave doubt.
  Standing assess(const Tools<T>& tools, const T* x, const kernels::ResidualSums& sums);

private:
  const T* scaled(const Tools<T>& tools, const T* x) const;
  Standing from_sums(const Tools<T>& tools, const T* scaled_x, const kernels::ResidualSums& sums);

  const T* b_;
  double tolerance_;
  double scale_ = 1;
  double b_norm_;
  bool careful_ = false;
};

}  // namespace slant::detail
