// The only part of expressions that depends on the scalar type.
#include "slant/expression.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/scalars.hpp"
#include "events/expression/formula.hpp"
#include "events/expression/regroup.hpp"
#include "events/expression/sequence.hpp"

namespace slant {
namespace expression {
namespace {

template <class T>
constexpr ScalarRange range_of{!std::floating_point<T>, std::numeric_limits<RealOf<T>>::min(),
                               std::numeric_limits<RealOf<T>>::max()};

template <class T>
const EventStream<T>& stream_of(const Node* operand) {
  return *static_cast<const EventStream<T>*>(operand->operand.stream.get());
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
  explicit OperandSides(const std::vector<const Node*>& operands) : operands_(operands) {}

  SkewMeter meter() {
    return SkewMeter([this](Side a, Side b) { return count_products(get(a), get(b)); });
  }

  /// Gives up the transpose, if it is the step's result.
  std::optional<EventStream<T>> take(const Step& step) {
    if (side_ != Side{step.inputs.front(), step.operation}) return std::nullopt;
    return std::exchange(transposed_, std::nullopt);
  }

  void keep_only_for(const std::vector<Step>& steps) {
    const auto gives_it = [&](const Step& step) {
      return !step.inputs.empty() && side_ == Side{step.inputs.front(), step.operation};
    };
    if (std::ranges::none_of(steps, gives_it)) transposed_.reset();
  }

private:
  const EventStream<T>& get(Side side) {
    const EventStream<T>& operand = stream_of<T>(operands_[side.operand]);
    if (!side.transposed()) return operand;
    if (transposed_ && side == side_) return *transposed_;
    transposed_.reset();
    side_ = side;
    return transposed_.emplace(
        side.operation == Operation::transpose ? transpose(operand) : conjugate_transpose(operand));
  }

  const std::vector<const Node*>& operands_;
  Side side_;
  std::optional<EventStream<T>> transposed_;
};

std::vector<Step> plan_steps(const Simplified& written, const ScalarRange& range,
                             SkewMeter& skews) {
  const Regrouped graph = regroup(written, range, skews);
  return sequence(graph.table.steps(), graph.result);
}

/// A step with one input has it as both.
template <class T>
EventStream<T> run_step(const Step& step, const EventStream<T>& first, const EventStream<T>& last,
                        const MultiplyOptions& options) {
  const auto coefficient = [&](std::size_t input) {
    if constexpr (std::floating_point<T>) {
      return static_cast<T>(step.coefficients[input].real());
    } else {
      return T(step.coefficients[input]);
    }
  };
  if (step.operation == Operation::scale) return scale(coefficient(0), first);
  if (step.operation == Operation::transpose) return transpose(first);
  if (step.operation == Operation::conjugate_transpose) return conjugate_transpose(first);
  if (step.operation == Operation::add) return add(coefficient(0), first, coefficient(1), last);
  return multiply(first, last, options);
}

}  // namespace
}  // namespace expression

template <Scalar T>
Expression<T>::Expression(const EventStream<T>& matrix)
    : node_(expression::make_operand(
          {std::make_shared<EventStream<T>>(matrix), &matrix.state(), matrix.nnz()},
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
  const T reciprocal = T{1} / divisor;
  detail::require(std::isfinite(std::abs(reciprocal)),
                  "cannot divide by a number of size {}: its reciprocal is not finite",
                  std::abs(divisor));
  return *this *= reciprocal;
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
  const auto written = expression::simplify(expression.node(), expression::range_of<T>);
  expression::OperandSides<T> sides(written.operands);
  expression::SkewMeter skews = sides.meter();
  std::vector<ExpressionStep> steps =
      expression::plan_steps(written, expression::range_of<T>, skews);
  skews.refine(steps);
  return steps;
}

template <Scalar T>
EventStream<T> evaluate(const Expression<T>& expression, const EvaluateOptions& options) {
  const std::size_t limit = options.multiply.workspace_limit;
  detail::require(limit == 0 || limit >= min_workspace_limit,
                  "workspace_limit is {}; it must be 0, or at least {} bytes", limit,
                  min_workspace_limit);
  const auto written = expression::simplify(expression.node(), expression::range_of<T>);
  expression::OperandSides<T> sides(written.operands);
  expression::SkewMeter skews = sides.meter();
  const std::vector<ExpressionStep> steps =
      expression::plan_steps(written, expression::range_of<T>, skews);
  sides.keep_only_for(steps);
  const auto& operands = written.operands;
  std::vector<std::size_t> uses = expression::count_uses(steps);
  std::map<std::size_t, EventStream<T>> live;
  for (const auto* operand : operands) live.emplace(live.size(), expression::stream_of<T>(operand));
  for (std::size_t place = 0; place < steps.size(); ++place) {
    const ExpressionStep& step = steps[place];
    if (place >= operands.size()) {
      const std::optional<EventStream<T>> made = sides.take(step);
      live.emplace(place,
                   made ? *made
                        : expression::run_step(step, live.at(step.inputs.front()),
                                               live.at(step.inputs.back()), options.multiply));
    }
    for (const std::size_t input : step.inputs) {
      if (--uses[input] == 0) live.erase(input);
    }
    if (options.callback) options.callback(step, live.at(place).nnz());
  }
  return live.at(steps.size() - 1);
}

#define SLANT_INSTANTIATE(T)                                             \
  template class Expression<T>;                                          \
  template std::vector<ExpressionStep> list_steps(const Expression<T>&); \
  template EventStream<T> evaluate(const Expression<T>&, const EvaluateOptions&);
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
