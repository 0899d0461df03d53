#pragma once

// Expressions over sparse matrices. Building one checks its shapes and computes nothing; `evaluate`
// turns it into a list of the operations in arithmetic.hpp, plans where they run, and runs them.

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "slant/arithmetic.hpp"
#include "slant/error.hpp"
#include "slant/planner.hpp"

namespace slant {

/// How deep parentheses may nest: those of a text, or those that operators would need as text.
inline constexpr int max_expression_depth = 256;

/// A fault at one place in an expression's text. The message is "character N: cause", from 1.
class SLANT_API ExpressionError : public InvalidArgument {
public:
  ExpressionError(std::size_t position, const std::string& cause)
      : InvalidArgument("character " + std::to_string(position + 1) + ": " + cause),
        position_(position) {}

  /// An offset into the text, from 0. It is the text's size where more was expected.
  std::size_t position() const noexcept { return position_; }

  /// The message without the place.
  std::string_view cause() const noexcept {
    const std::string_view message = what();
    return message.substr(message.find(':') + 2);
  }

private:
  std::size_t position_;
};

struct MatrixShape {
  Index rows = 0;
  Index cols = 0;

  friend bool operator==(MatrixShape, MatrixShape) = default;
};

namespace detail {
struct FormulaProgram;
struct ExpressionNode;
}  // namespace detail

/// The parsed text of an expression, such as "R*A*R' + 0.5*(B - C)", with no matrices yet.
class SLANT_API Formula {
public:
  /// Throws `ExpressionError`.
  explicit Formula(std::string_view text);

  Formula(const Formula&) = default;
  Formula& operator=(const Formula&) = default;

  /// Each once, in the order of their first use.
  const std::vector<std::string>& names() const noexcept;

  /// Whether it has an imaginary literal, and so needs complex operands.
  bool is_complex() const noexcept;

  /// Of the result. Throws `ExpressionError` for a missing name, or shapes that do not match.
  MatrixShape shape(const std::map<std::string, MatrixShape>& operands) const;

  /// For slant's own code.
  const detail::FormulaProgram& program() const noexcept { return *program_; }

private:
  std::shared_ptr<const detail::FormulaProgram> program_;
};

/// A matrix that is yet to be computed. A cheap handle, which keeps its operands alive; their
/// values are read by `evaluate`. Changing an expression never changes a copy of it.
template <Scalar T>
class SLANT_API Expression {
public:
  using value_type = T;
  using Operands = std::map<std::string, Expression>;

  Expression(const Matrix<T>& matrix);

  /// Throws `ExpressionError`. Operands that the formula does not name are ignored.
  Expression(const Formula& formula, const Operands& operands);
  Expression(std::string_view text, const Operands& operands)
      : Expression(Formula(text), operands) {}

  Expression(const Expression&) = default;
  Expression& operator=(const Expression&) = default;

  Index rows() const noexcept;
  Index cols() const noexcept;

  // These throw `InvalidArgument` for shapes or devices that do not match, or too deep a nesting.
  Expression& operator+=(const Expression& other);
  Expression& operator-=(const Expression& other);
  Expression& operator*=(const Expression& other);
  Expression& operator*=(T factor);

  /// Multiplies by the reciprocal, which must be finite.
  Expression& operator/=(T divisor);

  Expression transposed() const;
  Expression adjoint() const;

  /// For slant's own code.
  const detail::ExpressionNode& node() const noexcept { return *node_; }

private:
  std::shared_ptr<const detail::ExpressionNode> node_;
};

namespace detail {
template <Scalar T>
Expression<T> as_expression(const Matrix<T>&);
template <Scalar T>
Expression<T> as_expression(const Expression<T>&);
}  // namespace detail

/// `Expression<T>`, for an `A` that is either that or a `Matrix<T>`.
template <class A>
using ExpressionOf = decltype(detail::as_expression(std::declval<const A&>()));

template <class A>
ExpressionOf<A> operator+(const A& a, const ExpressionOf<A>& b) {
  return ExpressionOf<A>(a) += b;
}

template <class A>
ExpressionOf<A> operator-(const A& a, const ExpressionOf<A>& b) {
  return ExpressionOf<A>(a) -= b;
}

template <class A>
ExpressionOf<A> operator*(const A& a, const ExpressionOf<A>& b) {
  return ExpressionOf<A>(a) *= b;
}

template <class A>
ExpressionOf<A> operator*(const A& a, typename ExpressionOf<A>::value_type factor) {
  return ExpressionOf<A>(a) *= factor;
}

template <class A>
ExpressionOf<A> operator*(typename ExpressionOf<A>::value_type factor, const A& a) {
  return a * factor;
}

template <class A>
ExpressionOf<A> operator/(const A& a, typename ExpressionOf<A>::value_type divisor) {
  return ExpressionOf<A>(a) /= divisor;
}

template <class A>
ExpressionOf<A> operator-(const A& a) {
  return a * -1;
}

/// The transpose as part of an expression, where `transpose` would compute it at once.
template <class A>
ExpressionOf<A> transposed(const A& a) {
  return ExpressionOf<A>(a).transposed();
}

/// The conjugate transpose as part of an expression.
template <class A>
ExpressionOf<A> adjoint(const A& a) {
  return ExpressionOf<A>(a).adjoint();
}

/// An operand or a base operation. A list of steps has the operands first, then the operations in
/// the order of a serial run; the last gives the result.
struct ExpressionStep {
  enum class Operation { operand, scale, transpose, conjugate_transpose, add, multiply };

  Operation operation = Operation::operand;
  std::vector<std::size_t> inputs{};                 ///< Earlier places in the list.
  std::vector<std::complex<double>> coefficients{};  ///< One for each input of `scale` and `add`.
  MatrixShape shape{};
  double estimated_nnz = 0;
  double estimated_work = 0;  ///< Rows, entries read and written, and scalar products.

  /// For people: "R * A" or "#3 - 0.5 * B". #3 is place 3 in the list, where that has no name.
  std::string text{};

  std::optional<Location> ran_on{};  ///< Set for `evaluate`'s callback alone.
};

/// Where an expression's steps may run. None of this changes the result.
struct ExecutionOptions {
  /// One step after another on the operands' device, with no plan and no help.
  bool serial = false;

  /// Devices beside the operands' own. Without a CPU among them, a GPU has `Device::cpu()`.
  std::vector<Device> helpers{};

  /// The most steps at once on each GPU. 0 gives 4, or 1 where the device has its own allocator.
  int streams = 0;

  /// The CPU takes only the steps that fit on no GPU, even where it would be faster.
  bool prefer_gpu = false;

  /// A step that is estimated to need more bytes stays off the GPUs. With 0 each step is tried.
  std::size_t gpu_memory = 0;

  /// Gives the result on the CPU, so that it need not fit on the operands' GPU.
  bool result_on_cpu = false;
};

struct EvaluateOptions {
  MultiplyOptions multiply{};  ///< For each product.

  /// Called after each step, operands included, with its entries: in the list's order, on the
  /// calling thread, while later steps may be running. It may throw to stop the work.
  /// The estimates that bore on no choice are rougher than those of `list_steps`.
  std::function<void(const ExpressionStep& step, Index nnz)> callback{};

  ExecutionOptions execution{};
};

/// A device as a whole, or one of its threads or streams.
struct ExpressionCalculator {
  Location device{};
  std::optional<Index> lane{};
};

struct PlannedTransfer {
  std::size_t step = 0;  ///< The place of the matrix in the list of steps.
  Location from{};
  Location to{};
  double estimated_bytes = 0;
};

struct ExpressionPlan {
  std::vector<ExpressionStep> steps{};
  std::vector<ExpressionCalculator> calculators{};
  Schedule schedule{};  ///< Its vertices are places in `steps`, and its times estimated seconds.
  std::vector<PlannedTransfer> transfers{};
  bool concurrent = false;  ///< Else that would gain too little, and the steps take turns.
};

/// The steps that `evaluate` runs. They follow from the expression, its scalar type and its
/// operands' patterns, and so are the same on every device.
template <Scalar T>
SLANT_API std::vector<ExpressionStep> list_steps(const Expression<T>& expression);

/// Where and when `evaluate` would run them on idle devices.
template <Scalar T>
SLANT_API ExpressionPlan plan_expression(const Expression<T>& expression,
                                         const ExecutionOptions& options = {});

/// Gives a new matrix, even where the expression is one operand.
template <Scalar T>
SLANT_API EventStream<T> evaluate(const Expression<T>& expression,
                                  const EvaluateOptions& options = {});

template <Scalar T>
std::vector<ExpressionStep> list_steps(const Matrix<T>& matrix) {
  return list_steps(Expression<T>(matrix));
}

template <Scalar T>
ExpressionPlan plan_expression(const Matrix<T>& matrix, const ExecutionOptions& options = {}) {
  return plan_expression(Expression<T>(matrix), options);
}

template <Scalar T>
EventStream<T> evaluate(const Matrix<T>& matrix, const EvaluateOptions& options = {}) {
  return evaluate(Expression<T>(matrix), options);
}

}  // namespace slant
