#pragma once

#include "accuracy/problems.hpp"

namespace slant::bench::accuracy {

/// A converged solution of a problem.
class Reference {
public:
  /// By `Method::split_step`, or by `Method::slant` on the device if the problem is periodic.
  Reference(const Device& device, const Problem& problem, Method method);

  /// Its distance from a run with fewer points and fewer steps.
  double own_error() const { return own_error_; }

  /// On the solution's points that lie in the domain.
  double error_of(const Solution& found) const;

private:
  bool triangle_;
  Solution solution_;
  double own_error_;
};

}  // namespace slant::bench::accuracy
