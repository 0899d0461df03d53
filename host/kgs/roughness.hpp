#pragma once

#include <algorithm>
#include <array>

#include "kgs/state.hpp"

namespace slant::kgs {

/// How much the fields vary from point to point, which says how far a stencil of any order errs.
///
/// A mode's second differences are s = 4 sin²(kh / 2) times itself, and the stencil of order 2r
/// makes it lag by some R s^(r+1). It errs by no more than that, nor than twice its size, and so by
/// no more than 2 (R / 2)^(j / (r+1)) s^j for any j up to r + 1. Over a field, that is a multiple
/// of the norm of its 2j-th differences. The best j keeps a faint roughness from counting for much.
class Roughness {
public:
  /// Of fields that are zero.
  explicit Roughness(const Setup& setup);

  Roughness(const Setup& setup, const State& state, detail::Reducer& reducer);

  /// Moves this share of the way to `other`, for a mean over time.
  void blend(const Roughness& other, double share);

  /// As the same fields would be with `factor` times the points along an axis.
  Roughness refined(int axis, double factor) const;

  /// Relative, for the worse field, after a time in which `phi_waves` of phi's lag adds up. The
  /// rest of phi only follows psi.
  double error(int order, double duration, double phi_waves = 1) const;

  /// The part of that which is due to one axis.
  double error_along(int axis, int order, double duration, double phi_waves = 1) const;

  /// What no stencil mends: a kink or a step in the potential is not known between the points.
  double sampling_error(double duration) const { return std::min(sampling_rate_ * duration, 2.0); }

  /// Whether most of psi is in long waves, so that what is rough in it is a detail.
  bool shows_the_bulk() const;

  bool lacks_a_field() const { return norms_[0][0][0] == 0 || norms_[0][1][0] == 0; }

  void visit(StateVisitor& visitor);

private:
  /// Root mean squares, by half the order of the difference.
  using Norms = std::array<double, kernels::EvenDifferences::sum_count>;

  double field_error(int field, int axis, int order, double duration, double phi_waves) const;

  Coefficients coefficients_;
  int dimensions_;
  std::array<double, 3> spacings_{};
  std::array<std::array<Norms, 2>, 3> norms_{};  // By axis; psi's, then phi's.
  double sampling_rate_ = 0;
};

/// The lowest order that the run may take whose error is within `target`. If none is, the last that
/// is worth its width.
int first_order(const Options& options, const Terms& terms, const Roughness& roughness,
                double duration, double target);

}  // namespace slant::kgs
