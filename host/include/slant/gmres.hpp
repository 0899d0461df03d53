#pragma once

#include <memory>
#include <optional>

#include "slant/linear_operator.hpp"
#include "slant/solve.hpp"

namespace slant {

/// The longest cycle that GMRES accepts.
inline constexpr int max_restart = 1000;

template <Scalar T>
struct GmresOptions {
  int restart = 30;
  double tolerance = default_tolerance<T>;  ///< On |b - Ax| / |b|.
  int max_iterations = 10000;

  /// Applies an approximate inverse, on the right. It may vary from call to call.
  std::optional<LinearOperator<T>> preconditioner{};
  Callback callback{};
  std::optional<Workspace> workspace{};
};

/// Restarted, flexible GMRES, with the caller's preconditioner or none. Its vectors are taken by
/// the constructor.
template <Scalar T>
class SLANT_API Gmres {
public:
  explicit Gmres(const LinearOperator<T>& a, GmresOptions<T> options = {});
  Gmres(Gmres&&) noexcept;
  Gmres& operator=(Gmres&&) noexcept;
  ~Gmres();

  /// x holds the guess on entry and the best iterate on return, whatever the stop reason.
  [[nodiscard]] SolveReport solve(VectorView<const T> b, VectorView<T> x);

  /// Swaps in an operator of the same size, on the same device and stream.
  void set_operator(const LinearOperator<T>& a);

  /// Swaps in a preconditioner, or none.
  void set_preconditioner(const std::optional<LinearOperator<T>>& preconditioner);

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace slant
