#pragma once

#include "events/expression/sites.hpp"
#include "plan/precedence.hpp"

namespace slant::expression {

/// A list of steps as the planner sees it: the operands are its inputs, and the rest its operators.
struct StepGraph {
  std::vector<Step> steps;
  std::size_t operands = 0;
  std::size_t value_bytes = 0;

  /// All operands are in diagonal formats. The steps then take turns, and can stay in them.
  bool diagonal = false;

  std::size_t size() const noexcept { return steps.size() - operands; }
  std::size_t place_of(plan::Op op) const noexcept { return operands + op; }
  const Step& operator[](plan::Op op) const { return steps[place_of(op)]; }

  /// The estimated size of the matrix at a place in the list.
  double bytes_at(std::size_t place) const;

  /// The most memory that a step holds at once: its inputs, its result and its workspace.
  double footprint(plan::Op op) const;

  plan::Precedence precedence() const;

  /// Whether running steps side by side could repay its cost, however many lanes there were.
  bool has_breadth(const Site& site) const;

  /// The steps that should share the site's lanes. In each tier the largest get the whole device in
  /// turn, for as long as that is faster.
  std::vector<bool> lane_steps(const Site& site) const;
};

/// An input that a step has twice is given once.
inline std::span<const std::size_t> distinct_inputs(const Step& step) {
  return std::span(step.inputs).first(step.inputs.front() == step.inputs.back() ? 1 : 2);
}

}  // namespace slant::expression
