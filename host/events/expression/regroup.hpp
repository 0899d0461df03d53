#pragma once

#include "events/expression/simplify.hpp"

namespace slant::expression {

/// The scalar products in the product of two operands, which are given by their places.
using ProductCounter = std::function<Index(std::size_t left, std::size_t right)>;

struct Regrouped {
  StepTable table;
  std::size_t result = 0;  ///< Never an operand.
};

/// Turns sums into balanced pyramids and orders chains of products. A part that is used more than
/// once stays whole.
Regrouped regroup(const Simplified& written, const ScalarRange& range, const ProductCounter& count);

}  // namespace slant::expression
