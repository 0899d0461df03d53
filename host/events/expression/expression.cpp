// The only part of expressions that depends on the scalar type.
#include "slant/expression.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/scalars.hpp"
#include "events/diagonal/plan.hpp"
#include "events/expression/formula.hpp"
#include "events/expression/regroup.hpp"
#include "events/expression/runner.hpp"
#include "events/expression/sequence.hpp"
#include "events/expression/step_texts.hpp"

namespace slant {
namespace expression {
namespace {

template <class T>
constexpr ScalarRange range_of{!std::floating_point<T>, std::numeric_limits<RealOf<T>>::min(),
                               std::numeric_limits<RealOf<T>>::max()};

template <class T>
const Matrix<T>& matrix_of(const Node* operand) {
  return *static_cast<const Matrix<T>*>(operand->operand.matrix.get());
}

template <class T>
struct TypedMatrix : StepMatrix {
  explicit TypedMatrix(const Matrix<T>& held)
      : StepMatrix{held.device().location(), held.nnz()}, matrix(held) {}

  Matrix<T> matrix;
};

template <class T>
HeldMatrix held(const Matrix<T>& matrix) {
  return std::make_shared<TypedMatrix<T>>(matrix);
}

template <class T>
const Matrix<T>& typed(const HeldMatrix& matrix) {
  return static_cast<const TypedMatrix<T>&>(*matrix).matrix;
}

/// An operand takes the name, for the steps' texts.
NodePointer with_name(const NodePointer& node, const std::string& name) {
  if (node->operation != Operation::operand) return node;
  Operand operand = node->operand;
  operand.name = name;
  return make_operand(std::move(operand), node->shape, node->device);
}

/// The operands, and the last transpose of one that was made for a count, which a step can reuse.
template <class T>
class OperandSides {
public:
  explicit OperandSides(const std::vector<const Node*>& operands)
      : operands_(operands),
        taken_(operands.size()),
        diagonal_(std::ranges::all_of(operands, [](const Node* operand) {
          return detail::diagonals_of(matrix_of<T>(operand)) != nullptr;
        })) {}

  bool are_diagonal() const noexcept { return diagonal_; }

  SkewMeter meter() {
    return SkewMeter([this](Side a, Side b) { return count_products(get(a), get(b)); });
  }

  /// The operands in their places, and the transpose in that of the step that gives it, if any.
  std::vector<HeldMatrix> known_results(const std::vector<Step>& steps) && {
    const std::optional<Matrix<T>> transposed = std::exchange(transposed_, std::nullopt);
    std::vector<HeldMatrix> known(steps.size());
    for (std::size_t place = 0; place < steps.size(); ++place) {
      if (place < operands_.size()) {
        known[place] = take(place);
      } else if (transposed && side_ == Side{steps[place].inputs.front(), steps[place].operation}) {
        known[place] = held(*transposed);
      }
    }
    taken_.clear();
    return known;
  }

private:
  /// Unless all are diagonal, an operand leaves its format, so that any lane can read it.
  const HeldMatrix& take(std::size_t place) {
    HeldMatrix& taken = taken_[place];
    const Matrix<T>& operand = matrix_of<T>(operands_[place]);
    if (!taken)
      taken =
          held<T>(diagonal_ ? operand : Matrix<T>(detail::as_matrix(operand.state()->arrays())));
    return taken;
  }

  const Matrix<T>& get(Side side) {
    const Matrix<T>& operand = typed<T>(take(side.operand));
    if (!side.transposed()) return operand;
    if (transposed_ && side == side_) return *transposed_;
    transposed_.reset();
    side_ = side;
    return transposed_.emplace(
        side.operation == Operation::transpose ? transpose(operand) : conjugate_transpose(operand));
  }

  const std::vector<const Node*>& operands_;
  std::vector<HeldMatrix> taken_;
  bool diagonal_;
  Side side_;
  std::optional<Matrix<T>> transposed_;
};

std::vector<Step> plan_steps(const Simplified& written, const ScalarRange& range,
                             SkewMeter& skews) {
  Regrouped graph = regroup(written, range, skews);
  return sequence(std::move(graph.table).take_steps(), graph.result);
}

template <class T>
class TypedArithmetic final : public StepArithmetic {
public:
  explicit TypedArithmetic(const MultiplyOptions& options) : options_(options) {}

  HeldMatrix compute(const Step& step, const Device& device, const HeldMatrix& first,
                     const HeldMatrix& last, Index most_products) const override {
    const EventStream<T> a = lent_to(device, first);
    if (step.operation == Operation::scale) return held(scale(coefficient(step, 0), a));
    if (step.operation == Operation::transpose) return held(transpose(a));
    if (is_transpose(step.operation)) return held(conjugate_transpose(a));
    const EventStream<T> b = lent_to(device, last);
    if (step.operation == Operation::add) {
      return held(add(coefficient(step, 0), a, coefficient(step, 1), b));
    }
    if (a.has_format()) return held(multiply(a, b, options_));
    const auto product = detail::plan_multiply_within(a, b, options_, most_products);
    return product ? held(product->result()) : nullptr;
  }

  HeldMatrix copy_to(const Device& device, const HeldMatrix& matrix) const override {
    const auto arrays = typed<T>(matrix).state()->arrays();
    const kernels::StreamPattern& pattern = arrays->pattern;
    const auto copy = detail::TypedStream<T>::make(
        device, pattern.rows, pattern.cols,
        {device, pattern.rows + 1, pattern.entries, pattern.offsets.wide}, "a transferred matrix");
    detail::transfer_arrays(*arrays, *copy);
    return held(detail::as_matrix<T>(copy));
  }

private:
  static T coefficient(const Step& step, std::size_t input) {
    if constexpr (std::floating_point<T>) {
      return static_cast<T>(step.coefficients[input].real());
    } else {
      return T(step.coefficients[input]);
    }
  }

  /// An operation runs on its first operand's threads and stream.
  static EventStream<T> lent_to(const Device& device, const HeldMatrix& matrix) {
    const Matrix<T>& own = typed<T>(matrix);
    // Steps that have a format never take a lane.
    if (own.has_format() || &own.device().state() == &device.state()) return own;
    const auto arrays = own.state()->arrays();
    return detail::as_matrix<T>(
        std::make_shared<detail::TypedStream<T>>(device, arrays->pattern, arrays->any_values));
  }

  MultiplyOptions options_;
};

/// An expression's steps, with all that was learnt in choosing them.
template <class T>
struct Steps {
  explicit Steps(const Expression<T>& expression)
      : written(simplify(expression.node(), range_of<T>)),
        graph{plan_steps(written, range_of<T>, skews), written.operands.size(), sizeof(T),
              sides.are_diagonal()} {}

  const Device& home() const { return matrix_of<T>(written.operands.front()).device(); }

  Simplified written;
  OperandSides<T> sides{written.operands};
  SkewMeter skews = sides.meter();
  StepGraph graph;
};

}  // namespace
}  // namespace expression

template <Scalar T>
Expression<T>::Expression(const Matrix<T>& matrix)
    : node_(expression::make_operand(
          {std::make_shared<Matrix<T>>(matrix), matrix.state().get(), matrix.nnz()},
          {matrix.rows(), matrix.cols()}, matrix.device())) {}

template <Scalar T>
Expression<T>::Expression(const Formula& formula, const Operands& operands) {
  const auto find = [&](const std::string& name) {
    const auto found = operands.find(name);
    return found == operands.end() ? nullptr : expression::with_name(found->second.node_, name);
  };
  node_ = expression::substitute(formula.program(), expression::range_of<T>, find);
}

template <Scalar T>
Index Expression<T>::rows() const noexcept {
  return node_->shape.rows;
}

template <Scalar T>
Index Expression<T>::cols() const noexcept {
  return node_->shape.cols;
}

template <Scalar T>
Expression<T>& Expression<T>::operator+=(const Expression& other) {
  node_ = expression::make_sum(node_, 1, other.node_);
  return *this;
}

template <Scalar T>
Expression<T>& Expression<T>::operator-=(const Expression& other) {
  node_ = expression::make_sum(node_, -1, other.node_);
  return *this;
}

template <Scalar T>
Expression<T>& Expression<T>::operator*=(const Expression& other) {
  node_ = expression::make_product(node_, other.node_);
  return *this;
}

template <Scalar T>
Expression<T>& Expression<T>::operator*=(T factor) {
  node_ = expression::make_scaled(factor, node_);
  return *this;
}

template <Scalar T>
Expression<T>& Expression<T>::operator/=(T divisor) {
  const RealOf<T> size = std::abs(divisor);
  detail::require(size > 0, "cannot divide by a number of size {}", size);
  if (std::isnormal(std::abs(T{1} / divisor))) return *this *= T{1} / divisor;
  // The reciprocal of a number at either end of T's range is not in it.
  const RealOf<T> step = size < 1 ? 0x1p60F : 0x1p-60F;
  return (*this *= step) *= T{1} / (divisor * step);
}

template <Scalar T>
Expression<T> Expression<T>::transposed() const {
  Expression result = *this;
  result.node_ = expression::make_transposed(expression::Operation::transpose, node_);
  return result;
}

template <Scalar T>
Expression<T> Expression<T>::adjoint() const {
  Expression result = *this;
  result.node_ = expression::make_transposed(expression::Operation::conjugate_transpose, node_);
  return result;
}

template <Scalar T>
std::vector<ExpressionStep> list_steps(const Expression<T>& expression) {
  expression::Steps<T> steps(expression);
  steps.skews.refine(steps.graph.steps);
  expression::write_texts(steps.graph.steps);
  return std::move(steps.graph.steps);
}

template <Scalar T>
ExpressionPlan plan_expression(const Expression<T>& expression, const ExecutionOptions& options) {
  expression::Steps<T> steps(expression);
  expression::write_texts(steps.graph.steps);
  return describe_plan(steps.graph, expression::find_sites(steps.home(), options), options);
}

template <Scalar T>
EventStream<T> evaluate(const Expression<T>& expression, const EvaluateOptions& options) {
  const std::size_t limit = options.multiply.workspace_limit;
  detail::require(limit == 0 || limit >= min_workspace_limit,
                  "workspace_limit is {}; it must be 0, or at least {} bytes", limit,
                  min_workspace_limit);
  expression::Steps<T> steps(expression);
  if (options.callback) expression::write_texts(steps.graph.steps);
  return expression::typed<T>(
      run_steps(steps.graph, expression::find_sites(steps.home(), options.execution),
                expression::TypedArithmetic<T>(options.multiply),
                std::move(steps.sides).known_results(steps.graph.steps), options));
}

template <Scalar T>
Matrix<T>::Matrix(const Expression<T>& expression) : Matrix(evaluate(expression)) {}

#define SLANT_INSTANTIATE(T)                                                              \
  template Matrix<T>::Matrix(const Expression<T>&);                                       \
  template class Expression<T>;                                                           \
  template std::vector<ExpressionStep> list_steps(const Expression<T>&);                  \
  template ExpressionPlan plan_expression(const Expression<T>&, const ExecutionOptions&); \
  template EventStream<T> evaluate(const Expression<T>&, const EvaluateOptions&);
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
