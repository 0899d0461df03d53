// An expression as it was written, whatever its scalar type.
#pragma once

#include <limits>
#include <optional>

#include "slant/expression.hpp"

namespace slant {
namespace expression {

using Coefficient = std::complex<double>;
using Operation = ExpressionStep::Operation;
using Node = detail::ExpressionNode;
using NodePointer = std::shared_ptr<const Node>;

/// What the untyped code must know of the scalar type.
struct ScalarRange {
  bool complex = true;
  double smallest = std::numeric_limits<double>::min();
  double largest = std::numeric_limits<double>::max();
};

struct Operand {
  std::shared_ptr<const void> matrix{};  ///< A `Matrix`, unless only shapes are checked.
  const void* identity = nullptr;        ///< The same for copies of a matrix.
  Index nnz = 0;
  std::string name{};
};

NodePointer make_operand(Operand operand, MatrixShape shape, std::optional<Device> device = {});

/// `sign` is 1 or -1.
NodePointer make_sum(const NodePointer& left, Coefficient sign, const NodePointer& right);
NodePointer make_product(const NodePointer& left, const NodePointer& right);
NodePointer make_scaled(Coefficient factor, const NodePointer& input);
NodePointer make_transposed(Operation operation, const NodePointer& input);

}  // namespace expression

/// A flat sum is a chain of these as long as it has terms, so nothing may recurse over them.
struct detail::ExpressionNode {
  ExpressionNode() = default;
  ExpressionNode(const ExpressionNode&) = delete;
  ExpressionNode& operator=(const ExpressionNode&) = delete;
  ~ExpressionNode();

  expression::Operation operation = expression::Operation::operand;
  std::vector<expression::NodePointer> inputs;
  expression::Coefficient coefficient = 1;  ///< Of the last input.
  expression::Operand operand;
  MatrixShape shape;
  std::optional<Device> device;
  int depth = 0;  ///< Of the parentheses that its text needs.
};

}  // namespace slant
