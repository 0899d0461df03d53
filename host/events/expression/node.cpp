#include "events/expression/node.hpp"

#include <algorithm>

#include "core/checks.hpp"

namespace slant {

detail::ExpressionNode::~ExpressionNode() {
  // A node's inputs are held here while it dies, so that its own destructor goes no deeper.
  std::vector<expression::NodePointer> held = std::move(inputs);
  while (!held.empty()) {
    const expression::NodePointer node = std::move(held.back());
    held.pop_back();
    if (node.use_count() == 1) held.insert(held.end(), node->inputs.begin(), node->inputs.end());
  }
}

namespace expression {
namespace {

using detail::require;

int precedence(Operation operation) {
  if (operation == Operation::add) return 0;
  return operation == Operation::scale || operation == Operation::multiply ? 1 : 2;
}

NodePointer make_operation(Operation operation, std::vector<NodePointer> inputs, MatrixShape shape,
                           Coefficient coefficient = 1) {
  auto node = std::make_shared<Node>();
  for (const NodePointer& input : inputs) {
    const bool scaled = &input == &inputs.back() && coefficient != 1.0;
    const int needed = precedence(scaled ? Operation::scale : operation);
    node->depth = std::max(node->depth, input->depth + (precedence(input->operation) < needed));
  }
  require(node->depth <= max_expression_depth,
          "the expression is nested more than {} deep; evaluate a part of it first",
          max_expression_depth);
  node->device = inputs.front()->device;
  if (node->device && inputs.size() == 2) {
    detail::require_same_queue("the right operand", inputs.back()->device.value_or(*node->device),
                               *node->device);
  }
  node->operation = operation;
  node->inputs = std::move(inputs);
  node->coefficient = coefficient;
  node->shape = shape;
  return node;
}

}  // namespace

NodePointer make_operand(Operand operand, MatrixShape shape, std::optional<Device> device) {
  auto node = std::make_shared<Node>();
  node->operand = std::move(operand);
  node->shape = shape;
  node->device.swap(device);
  return node;
}

NodePointer make_sum(const NodePointer& left, Coefficient sign, const NodePointer& right) {
  const MatrixShape a = left->shape, b = right->shape;
  require(a == b, "cannot {} {} x {} and {} x {}: the shapes must be the same",
          sign == 1.0 ? "add" : "subtract", a.rows, a.cols, b.rows, b.cols);
  return make_operation(Operation::add, {left, right}, a, sign);
}

NodePointer make_product(const NodePointer& left, const NodePointer& right) {
  const MatrixShape a = left->shape, b = right->shape;
  require(a.cols == b.rows,
          "cannot multiply {} x {} by {} x {}: the first needs a column for each row of the second",
          a.rows, a.cols, b.rows, b.cols);
  return make_operation(Operation::multiply, {left, right}, {a.rows, b.cols});
}

NodePointer make_scaled(Coefficient factor, const NodePointer& input) {
  return make_operation(Operation::scale, {input}, input->shape, factor);
}

NodePointer make_transposed(Operation operation, const NodePointer& input) {
  return make_operation(operation, {input}, {input->shape.cols, input->shape.rows});
}

}  // namespace expression
}  // namespace slant
