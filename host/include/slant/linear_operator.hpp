#pragma once

#include <functional>
#include <memory>

#include "slant/matrix.hpp"

namespace slant {

enum class Symmetry { general, hermitian };

namespace detail {
template <class T>
class OperatorState;
}

/// A square operator on vectors of T: what solvers solve with and precondition by.
/// One made from a matrix shares it: it sees later updates, and keeps it alive.
template <Scalar T>
class SLANT_API LinearOperator {
public:
  /// Sets y = Ax, in order on the device's stream. y holds garbage on entry.
  using Function = std::function<void(VectorView<const T> x, VectorView<T> y)>;

  LinearOperator(const Device& device, Index size, Function function);

  /// `symmetry` is the caller's word; a wrong one costs convergence, never a wrong answer.
  template <ActsOn<T> M>
  LinearOperator(const Matrix<M>& a, Symmetry symmetry = Symmetry::general)
      : LinearOperator(shifted(T{0}, T{1}, a, symmetry)) {}

  /// sigma I + alpha H, never formed. `symmetry` is that of H.
  template <ActsOn<T> M>
  SLANT_API static LinearOperator shifted(T sigma, T alpha, const Matrix<M>& h,
                                          Symmetry symmetry = Symmetry::general);

  LinearOperator(const LinearOperator&) = default;
  LinearOperator& operator=(const LinearOperator&) = default;

  const Device& device() const noexcept;
  Index size() const noexcept;

  /// y = Ax. x and y must not overlap.
  void apply(VectorView<const T> x, VectorView<T> y) const;

  /// For slant's own code.
  const detail::OperatorState<T>& state() const noexcept { return *state_; }

private:
  explicit LinearOperator(std::shared_ptr<const detail::OperatorState<T>> state)
      : state_(std::move(state)) {}

  std::shared_ptr<const detail::OperatorState<T>> state_;
};

}  // namespace slant
