#pragma once

// Arithmetic on sparse matrices. Operands share a device and a stream. A result has sorted, unique
// columns and keeps the entries that cancel. One that cannot fit is refused with `OutOfMemory`.
// It is a `Matrix` like any other, whose format may be put off until a product or a solver needs
// it.

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <vector>

#include "slant/event_stream.hpp"

namespace slant {

/// alpha A + beta B, on the union of the patterns.
template <Scalar T>
SLANT_API EventStream<T> add(std::type_identity_t<T> alpha, const Matrix<T>& a,
                             std::type_identity_t<T> beta, const Matrix<T>& b);

template <Scalar T>
EventStream<T> add(const Matrix<T>& a, const Matrix<T>& b) {
  return add<T>(T{1}, a, T{1}, b);
}

/// One or more matrices, added as a balanced pyramid. Without `coefficients`, each has 1.
template <Scalar T>
SLANT_API EventStream<T> sum(const std::vector<Matrix<T>>& terms,
                             const std::vector<std::type_identity_t<T>>& coefficients = {});

template <Scalar T>
EventStream<T> sum(const std::vector<EventStream<T>>& terms,
                   const std::vector<std::type_identity_t<T>>& coefficients = {}) {
  return sum(std::vector<Matrix<T>>(terms.begin(), terms.end()), coefficients);
}

template <Scalar T>
EventStream<T> sum(std::initializer_list<Matrix<T>> terms,
                   const std::vector<std::type_identity_t<T>>& coefficients = {}) {
  return sum(std::vector<Matrix<T>>(terms), coefficients);
}

inline constexpr std::size_t min_workspace_limit = 8192;

struct MultiplyOptions {
  /// The most device memory to use beside the operands and the result. It changes the speed, and
  /// never the result. 0 allows the size of the larger operand, or `min_workspace_limit`.
  std::size_t workspace_limit = 0;
};

template <Scalar T>
SLANT_API EventStream<T> multiply(const Matrix<T>& a, const Matrix<T>& b,
                                  const MultiplyOptions& options = {});

/// The scalar products in AB, found in one pass over A.
template <Scalar T>
SLANT_API Index count_products(const Matrix<T>& a, const Matrix<T>& b);

template <Scalar T>
SLANT_API EventStream<T> scale(std::type_identity_t<T> alpha, const Matrix<T>& a);

template <Scalar T>
SLANT_API EventStream<T> transpose(const Matrix<T>& a);

template <Scalar T>
SLANT_API EventStream<T> conjugate_transpose(const Matrix<T>& a);

/// A without the entries that equal zero.
template <Scalar T>
SLANT_API EventStream<T> drop_zeros(const Matrix<T>& a);

namespace detail {
template <class T>
class PlanState;
}

/// A result, and the means to compute its values again. It keeps its operands alive.
template <Scalar T>
class SLANT_API Plan {
public:
  Plan(Plan&&) noexcept = default;
  Plan& operator=(Plan&&) noexcept = default;

  /// Its products, solvers and preconditioners see each `recompute`.
  EventStream<T> result() const noexcept;

  /// Overwrites the result's values from the operands' present ones, with the bits that a new
  /// call would give. It is only queued, and allocates nothing.
  void recompute();

  /// The bytes that `recompute` must move.
  Index recompute_bytes() const noexcept;

  /// For slant's own code.
  explicit Plan(std::shared_ptr<detail::PlanState<T>> state) : state_(std::move(state)) {}

protected:
  detail::PlanState<T>& state() const noexcept { return *state_; }

private:
  std::shared_ptr<detail::PlanState<T>> state_;
};

template <Scalar T>
class SLANT_API AddPlan : public Plan<T> {
public:
  using Plan<T>::Plan;
  using Plan<T>::recompute;

  /// With other coefficients, which later calls keep.
  void recompute(T alpha, T beta);
};

/// How a product went.
struct MultiplyReport {
  Index products = 0;
  std::size_t workspace_bytes = 0;
  double match_rate = 0;      ///< The share of the products that met an earlier one.
  Index overflowed_rows = 0;  ///< On the CPU: they outgrew their buffers and were cut by columns.
};

template <Scalar T>
class SLANT_API MultiplyPlan : public Plan<T> {
public:
  using Plan<T>::Plan;

  const MultiplyReport& report() const noexcept;
};

template <Scalar T>
SLANT_API AddPlan<T> plan_add(std::type_identity_t<T> alpha, const Matrix<T>& a,
                              std::type_identity_t<T> beta, const Matrix<T>& b);

template <Scalar T>
SLANT_API MultiplyPlan<T> plan_multiply(const Matrix<T>& a, const Matrix<T>& b,
                                        const MultiplyOptions& options = {});

template <Scalar T>
SLANT_API Plan<T> plan_transpose(const Matrix<T>& a);

template <Scalar T>
SLANT_API Plan<T> plan_conjugate_transpose(const Matrix<T>& a);

}  // namespace slant
