// Runs placed steps, and keeps their results for as long as they are needed.
#pragma once

#include "events/expression/placement.hpp"
#include "formats/stream_arrays.hpp"

namespace slant::expression {

/// It points into a `TypedStream` of the expression's scalar type.
using Arrays = std::shared_ptr<const detail::StreamArrays>;

/// What depends on that type.
class StepArithmetic {
public:
  virtual ~StepArithmetic() = default;

  /// The inputs are at the device's location. Null for a product of more than `most_products`.
  virtual Arrays compute(const Step& step, const Device& device, const Arrays& first,
                         const Arrays& last, Index most_products) const = 0;

  /// Waits for the copy.
  virtual Arrays copy_to(const Device& device, const Arrays& matrix) const = 0;
};

/// `known` has a place for each step, with the operands and any result that exists already.
Arrays run_steps(StepGraph& graph, const Sites& sites, const StepArithmetic& arithmetic,
                 std::vector<Arrays> known, const EvaluateOptions& options);

}  // namespace slant::expression
