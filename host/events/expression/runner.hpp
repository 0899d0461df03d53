// Runs placed steps, and keeps their results for as long as they are needed.
#pragma once

#include "events/expression/placement.hpp"

namespace slant::expression {

/// The base of a matrix of the expression's scalar type.
struct StepMatrix {
  Location location;
  Index entries;
};

using HeldMatrix = std::shared_ptr<const StepMatrix>;

/// What depends on that type.
class StepArithmetic {
public:
  virtual ~StepArithmetic() = default;

  /// The inputs are at the device's location. Null for a product of more than `most_products`.
  virtual HeldMatrix compute(const Step& step, const Device& device, const HeldMatrix& first,
                             const HeldMatrix& last, Index most_products) const = 0;

  /// Waits for the copy.
  virtual HeldMatrix copy_to(const Device& device, const HeldMatrix& matrix) const = 0;
};

/// `known` has a place for each step, with the operands and any result that exists already.
HeldMatrix run_steps(StepGraph& graph, const Sites& sites, const StepArithmetic& arithmetic,
                     std::vector<HeldMatrix> known, const EvaluateOptions& options);

}  // namespace slant::expression
