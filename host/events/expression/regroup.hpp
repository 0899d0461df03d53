#pragma once

#include "events/expression/simplify.hpp"
#include "events/expression/skew.hpp"

namespace slant::expression {

struct Regrouped {
  StepTable table;
  std::size_t result = 0;  ///< Never an operand.
};

/// Turns sums into balanced pyramids and orders chains of products. A sum that is used more than
/// once stays whole. The table also has steps that the result does not need.
Regrouped regroup(const Simplified& written, const ScalarRange& range, SkewMeter& skews);

}  // namespace slant::expression
