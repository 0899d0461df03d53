#pragma once

#include <memory>

#include "formats/matrix_state.hpp"
#include "slant/linear_operator.hpp"

namespace slant::detail {

template <class T>
class Preconditioner;

/// sigma I + alpha H, where H is of T or is real.
template <class T>
struct ShiftedMatrix {
  T sigma;
  T alpha;
  std::shared_ptr<MatrixState<T>> h;
  std::shared_ptr<MatrixState<RealOf<T>>> real_h;  ///< In its place, for a complex T.

  /// Calls `use` with H's state.
  template <class Use>
  decltype(auto) visit(const Use& use) const {
    if constexpr (!std::is_floating_point_v<T>) {
      if (real_h) return use(*real_h);
    }
    return use(*h);
  }

  Index updates() const {
    return visit([](const auto& state) { return state.updates(); });
  }
};

/// What the copies of a `LinearOperator` share: a matrix, or else a function.
template <class T>
struct OperatorState {
  Device device;
  Index size;
  Symmetry mark;
  std::unique_ptr<const ShiftedMatrix<T>> matrix{};
  typename LinearOperator<T>::Function function{};

  /// Set if the function applies one of slant's own, which a solver then drives directly.
  std::shared_ptr<Preconditioner<T>> preconditioner{};
  const OperatorState* inverted = nullptr;  ///< What that was made from, and keeps alive.

  // A function counts as H, with no shift.
  T sigma() const noexcept { return matrix ? matrix->sigma : T{0}; }
  T alpha() const noexcept { return matrix ? matrix->alpha : T{1}; }

  bool has_matrix_of(const OperatorState& other) const noexcept {
    return matrix && other.matrix && matrix->h == other.matrix->h &&
           matrix->real_h == other.matrix->real_h;
  }

  /// Comes before a use of what was derived from the matrix's values.
  void notice_changes() const {
    if (matrix) matrix->visit([](auto& h) { h.notice_changes(); });
    if (inverted != nullptr) inverted->notice_changes();
  }

  /// y = of_hx H x + of_x x.
  void multiply(T of_hx, T of_x, const T* x, T* y) const;

  void apply(const T* x, T* y) const { multiply(alpha(), sigma(), x, y); }
};

}  // namespace slant::detail
