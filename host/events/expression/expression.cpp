// The only part of expressions that depends on the scalar type.
#include "slant/expression.hpp"

#include <cmath>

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

struct Schedule {
  std::vector<const Node*> operands;
  std::vector<Step> steps;
};

template <class T>
Schedule schedule_of(const Node& root) {
  const Simplified written = simplify(root, range_of<T>);
  const Regrouped graph = regroup(written, range_of<T>, [&](std::size_t left, std::size_t right) {
    return count_products(stream_of<T>(written.operands[left]),
                          stream_of<T>(written.operands[right]));
  });
  return {written.operands, sequence(graph.table.steps(), graph.result)};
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
  return expression::schedule_of<T>(expression.node()).steps;
}

template <Scalar T>
EventStream<T> evaluate(const Expression<T>& expression, const EvaluateOptions& options) {
  const std::size_t limit = options.multiply.workspace_limit;
  detail::require(limit == 0 || limit >= min_workspace_limit,
                  "workspace_limit is {}; it must be 0, or at least {} bytes", limit,
                  min_workspace_limit);
  const auto [operands, steps] = expression::schedule_of<T>(expression.node());
  std::vector<std::size_t> uses = expression::count_uses(steps);
  std::map<std::size_t, EventStream<T>> live;
  for (const auto* operand : operands) live.emplace(live.size(), expression::stream_of<T>(operand));
  for (std::size_t place = 0; place < steps.size(); ++place) {
    const ExpressionStep& step = steps[place];
    if (place >= operands.size()) {
      live.emplace(place, expression::run_step(step, live.at(step.inputs.front()),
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
