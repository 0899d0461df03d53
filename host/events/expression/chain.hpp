#pragma once

#include "events/expression/step_table.hpp"

namespace slant::expression {

struct Factor {
  std::size_t step = 0;
  double skew = 1;  ///< Of a product whose right side starts with this factor.
};

/// Adds the steps that multiply the factors with the least estimated work, and gives the last.
std::size_t multiply_chain(StepTable& table, std::vector<Factor> factors);

}  // namespace slant::expression
