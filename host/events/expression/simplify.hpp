#pragma once

#include "events/expression/step_table.hpp"

namespace slant::expression {

// Each gives one coefficient that stands for two, unless the scalar type could not hold it.
std::optional<Coefficient> fold_product(Coefficient a, Coefficient b, const ScalarRange& range);
std::optional<Coefficient> fold_sum(Coefficient a, Coefficient b, const ScalarRange& range);

/// An expression grouped as it was written, but with equal parts made one, scalars moved outwards
/// and transposes cancelled.
struct Simplified {
  std::vector<const Node*> operands;
  StepTable table;
  Term result;
};

Simplified simplify(const Node& root, const ScalarRange& range);

}  // namespace slant::expression
