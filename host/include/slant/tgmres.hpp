#pragma once

#include <memory>
#include <optional>

#include "slant/gmres.hpp"

namespace slant {

/// The most solutions that T-GMRES extrapolates from.
inline constexpr int max_history = 8;

template <Scalar T>
struct TGmresOptions {
  int restart = 30;                         ///< The short recurrence needs none.
  double tolerance = default_tolerance<T>;  ///< On |b - Ax| / |b|.
  int max_iterations = 10000;

  /// Past solutions to keep, and so the highest order of extrapolation. 0 always takes the guess.
  int history = 5;

  /// Applies an approximate inverse, on the right. It rules out the short recurrence.
  std::optional<LinearOperator<T>> preconditioner{};
  Callback callback{};
  std::optional<Workspace> workspace{};
};

struct TGmresReport : SolveReport {
  /// The past solutions that the start was extrapolated from; 0 for the caller's guess.
  int extrapolation_order = 0;
  bool short_recurrence = false;
};

/// Time-domain GMRES, for a sequence of systems whose solution moves smoothly, in equal steps.
/// Between solves, update the matrix in place or call `set_operator`.
template <Scalar T>
class SLANT_API TGmres {
public:
  explicit TGmres(const LinearOperator<T>& a, TGmresOptions<T> options = {});
  TGmres(TGmres&&) noexcept;
  TGmres& operator=(TGmres&&) noexcept;
  ~TGmres();

  /// Starts from x or from an extrapolation, whichever kind of start has lately been cheaper.
  /// x holds the best iterate on return. After `reset()`, it always starts from x.
  TGmresReport solve(VectorView<const T> b, VectorView<T> x);

  /// The same without the final copy: the result is `solution()`. `guess` may be b.
  TGmresReport advance(VectorView<const T> b, VectorView<const T> guess);

  /// The last result, valid until the next solve, to which it may be passed as the guess or as b.
  VectorView<const T> solution() const;

  /// Swaps in an operator of the same size, on the same device and stream. History is kept.
  void set_operator(const LinearOperator<T>& a);

  /// Forgets the past solutions, as after a jump in the data or a change of step.
  void reset();

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace slant
