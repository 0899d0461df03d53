#pragma once

#include <functional>
#include <string_view>

#include "slant/device.hpp"

namespace slant {

enum class StopReason {
  converged,        ///< The recomputed residual meets the tolerance.
  iteration_limit,  ///< `max_iterations` were done.
  stagnated,        ///< A whole cycle gained nothing: a singular system, or rounding's floor.
  not_finite,       ///< A NaN or an Inf in b, the guess, the operator or the preconditioner.
  cancelled,        ///< The callback said stop.
};

/// The enumerator's name.
SLANT_API std::string_view to_string(StopReason reason);

struct SolveReport {
  StopReason reason = StopReason::converged;
  int iterations = 0;

  /// |b - Ax| / |b| in the 2-norm, recomputed from the x returned; 0 for b = 0.
  double relative_residual = 0;

  /// The same with each row of the system divided by its norm. It must meet the tolerance too where
  /// those norms differ by over 1000 times, and is 0 where it was not needed.
  double row_scaled_residual = 0;

  bool converged() const noexcept { return reason == StopReason::converged; }
};

struct Progress {
  int iteration = 0;             ///< From 1.
  double relative_residual = 0;  ///< The recurrence's estimate.
};

enum class Control { proceed, stop };

/// Called after every iteration.
using Callback = std::function<Control(const Progress&)>;

template <Scalar T>
inline constexpr double default_tolerance = sizeof(RealOf<T>) == sizeof(float) ? 1e-5 : 1e-10;

/// Scratch memory for solvers. Those that never run at the same time can share one, which then
/// has the size of the largest. Copies are handles to the same memory.
class SLANT_API Workspace {
public:
  explicit Workspace(const Device& device);

  /// Makes it at least this large. Its contents may be lost.
  void reserve(std::size_t bytes);

  const Buffer& buffer() const noexcept { return *buffer_; }

private:
  std::shared_ptr<Buffer> buffer_;
};

}  // namespace slant
