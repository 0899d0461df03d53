#pragma once

#include "slant/state_visitor.hpp"

namespace slant::detail {

/// Iterations, counting of the last one only the part that the tolerance called for. Whole
/// numbers would hide the difference between neighbouring orders. Residuals are relative.
double needed_iterations(int iterations, double initial, double final, double tolerance);

/// Picks the order of extrapolation from what solves have cost. No norm can do that: high orders
/// amplify the noise of past solves, which is small but slow to remove. Order 0 is the caller's
/// guess.
///
/// The order rises with the history. After that, every few solves try the neighbouring orders,
/// and the choice follows them for as long as they are cheaper.
class OrderSelector {
public:
  explicit OrderSelector(int highest) : highest_(highest) {}

  /// For the next solve. It is never more than the solves recorded so far.
  int order() const noexcept { return next_; }

  /// Takes the outcome of a solve that started from `order()`, at this relative residual. Its
  /// effort is in iterations of the short recurrence.
  void record(double effort, double initial_residual);

  void visit_state(const std::string& name, StateVisitor& visitor);

private:
  enum class Move { fill, stay, up, down, guess };

  void begin(Move move);

  int highest_;
  Move move_ = Move::fill;
  int best_ = 0;
  int next_ = 0;
  double best_cost_ = 0;
  int recorded_ = 0;
  int round_start_ = 0;  // The best order when this round of trials began.
  int rounds_ = 0;
  int solves_since_round_ = 0;
};

}  // namespace slant::detail
