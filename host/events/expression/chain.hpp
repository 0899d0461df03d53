#pragma once

#include "events/expression/step_table.hpp"

namespace slant::expression {

/// Trying every order takes the cube of this.
inline constexpr std::size_t longest_searched_chain = 32;

struct Factor {
  std::size_t step = 0;
  std::size_t rank = 0;  ///< Of the product to its left: as written, lower ranks run first.
  double skew = 1;       ///< Of that product.
  double work = 0;       ///< What having the factor adds to the cost.
};

/// A product that the table has, and the work that its next user would be charged.
struct PricedStep {
  std::size_t step = 0;
  double work = 0;
};

/// The steps of a run of factors.
using RunKey = std::vector<std::size_t>;
using ProductFinder = std::function<std::optional<PricedStep>(const RunKey&)>;

struct OrderedChain {
  PricedStep result;
  std::vector<std::pair<RunKey, std::size_t>> runs{};  ///< Those that it forms or takes.
};

/// Adds the steps that multiply the factors: as written, unless another order is clearly cheaper.
OrderedChain multiply_chain(StepTable& table, const std::vector<Factor>& factors,
                            const ProductFinder& find);

}  // namespace slant::expression
