#pragma once

#include "solve/strategy.hpp"

namespace slant::detail {

/// One solve's way up its strategy's ladder. It looks at the pace now and then, halts a cycle that
/// is too slow, and keeps the account of what was tried. Residuals are relative.
template <class T>
class Ascent final : public Lookout {
public:
  Ascent(Strategy<T>& strategy, Monitor& monitor, const T* b, double tolerance)
      : strategy_(strategy), monitor_(monitor), b_(b), tolerance_(tolerance) {}

  void begin_cycle(double residual, double target);
  bool halts() override;

  /// Whether anything could follow a stall.
  bool has_way_on();

  /// After a halt or a stall, with the best iterate, which must not be in the workspace. False if
  /// the solve should end.
  bool go_on(const T* x, double residual, bool stalled);

  /// Whether cycles should leave the residual's mean alone. It would only fill x with a constant.
  bool ignores_the_mean() const noexcept { return ignores_the_mean_; }

  /// Whether the last cycle should have. It may read the matrix to find out.
  bool is_misled_by_the_mean();

  /// Whether it has halted only to see the best x before it makes factors.
  bool awaits_x() const noexcept { return awaits_x_; }

  bool has_met_obstacle = false;  ///< One that no rung could overcome.
  std::vector<Attempt> attempts;
  std::string cause;  ///< Of an end that it has called, if it knows one.

private:
  struct Mark {
    int iteration = 0;
    Index products = 0;
    double residual = 1;
  };

  Mark now() const noexcept;
  double seconds_since(const Mark& mark) const;
  Outlook outlook(bool stalled) const;
  void schedule_look();
  void note(std::string_view outcome, Rung rung, PreconditionerKind kind);
  void note_leaving(const Outlook& outlook);
  bool meets_obstacle(const T* x);
  bool would_change_method(bool stalled);
  void find_move(const T* x, const Outlook& outlook);
  bool climb(const T* x, const Outlook& outlook);

  Strategy<T>& strategy_;
  Monitor& monitor_;
  const T* b_;
  double tolerance_;
  double residual_ = 1;  // At the last look, or the last cycle's start or end.
  double target_ = 0;

  bool is_new_way_ = true;
  Mark way_start_;
  std::array<Mark, 2> looks_{};  // The last two, the older first.
  int rung_start_ = 0;           // An iteration.
  double earlier_seconds_ = 0;   // Of the ways before this one, on this rung.
  std::optional<Rung> prepared_;
  bool has_read_matrix_ = false;
  bool has_judged_x_ = false;  // Against rounding's floor, as comes before any factors.
  bool awaits_x_ = false;
  bool ignores_the_mean_ = false;
  bool cycle_ignores_the_mean_ = false;
  std::optional<std::string> singular_;  // Why the matrix is.
};

}  // namespace slant::detail
