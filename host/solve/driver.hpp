#pragma once

#include "solve/strategy.hpp"

namespace slant::detail {

struct SolveOutcome {
  TGmresReport report;
  double initial_residual = 0;  ///< Relative.
};

/// Runs a strategy's cycles from the true residual until that meets the tolerance. An iterate is
/// accepted only if that residual shows it to be better, so nothing is claimed on a method's word.
template <class T>
class Driver {
public:
  Driver(const LinearOperator<T>& a, const TGmresOptions<T>& options, Refreshing refreshing);

  Strategy<T>& strategy() noexcept { return strategy_; }
  const Strategy<T>& strategy() const noexcept { return strategy_; }
  const Space<T>& space() const noexcept { return strategy_.space(); }
  double tolerance() const noexcept { return tolerance_; }

  /// The strategy must have just followed its matrix. `guess` may be x, the strategy's spare
  /// vector, or one apart from both.
  SolveOutcome solve(const T* b, const T* guess, T* x);

  /// Whether the last solve may have filled its x with a null vector.
  bool distrusts_last_x() const noexcept { return distrusts_last_x_; }

  /// Replaces x, which `report` describes, by `other` if that is better.
  void prefer_if_better(const T* b, const T* other, T* x, SolveReport& report);

  /// Finds the `cause` for a solve that did not converge, unless that has one.
  void explain(const T* b, const T* x, TGmresReport& report);

private:
  class Run;

  double tolerance_;
  int max_iterations_;
  Callback callback_;
  Strategy<T> strategy_;
  bool distrusts_last_x_ = false;
};

}  // namespace slant::detail
