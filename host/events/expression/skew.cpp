#include "events/expression/skew.hpp"

namespace slant::expression {
namespace {

/// Each pair of sides costs a pass over an operand.
constexpr std::size_t most_sides = 4;
constexpr int most_visits = 64;

/// The operands that give a step its columns, or else its rows. Empty if they are too many.
std::vector<Side> sides_of(const std::vector<Step>& steps, std::size_t place, bool columns) {
  std::vector<Side> sides;
  std::vector<std::pair<std::size_t, Operation>> pending{{place, Operation::operand}};
  for (int visits = 0; !pending.empty(); ++visits) {
    if (visits == most_visits || sides.size() == most_sides) return {};
    const auto [at, under] = pending.back();
    pending.pop_back();
    const Step& step = steps[at];
    const bool transposed = under != Operation::operand;
    if (step.operation == Operation::operand) {
      sides.push_back({at, under});
    } else if (step.operation == Operation::multiply) {
      pending.emplace_back(step.inputs[columns != transposed ? 1 : 0], under);
    } else if (is_transpose(step.operation)) {
      pending.emplace_back(step.inputs[0], transposed ? Operation::operand : step.operation);
    } else {
      for (const std::size_t input : step.inputs) pending.emplace_back(input, under);
    }
  }
  return sides;
}

Estimate estimate_of_side(const std::vector<Step>& steps, Side side) {
  Estimate estimate = estimate_of(steps[side.operand]);
  if (side.transposed()) std::swap(estimate.shape.rows, estimate.shape.cols);
  return estimate;
}

}  // namespace

double SkewMeter::between(const std::vector<Step>& steps, std::size_t left, std::size_t right) {
  double counted = 0, even = 0;
  const std::vector<Side> right_sides = sides_of(steps, right, false);
  for (const Side a : sides_of(steps, left, true)) {
    for (const Side b : right_sides) {
      even += even_products(estimate_of_side(steps, a), estimate_of_side(steps, b));
      counted += products(a, b);
    }
  }
  return even == 0 ? 1 : counted / even;
}

void SkewMeter::refine(std::vector<Step>& steps) {
  for (Step& step : steps) {
    if (step.inputs.empty()) continue;
    const std::size_t first = step.inputs.front(), last = step.inputs.back();
    const double skew = step.operation == Operation::multiply ? between(steps, first, last) : 1;
    const Estimate estimate =
        estimate_step(step.operation, estimate_of(steps[first]), estimate_of(steps[last]), skew);
    step.estimated_nnz = estimate.nnz;
    step.estimated_work = estimate.work;
  }
}

double SkewMeter::products(Side left, Side right) {
  // A'B' takes as many as BA.
  if (left.transposed() && right.transposed()) return products({right.operand}, {left.operand});
  const std::tuple key(left.operand, left.transposed(), right.operand, right.transposed());
  const auto [known, added] = counts_.try_emplace(key);
  if (added) known->second = count_(left, right);
  return static_cast<double>(known->second);
}

}  // namespace slant::expression
