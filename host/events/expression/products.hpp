#pragma once

#include "events/expression/chain.hpp"
#include "events/expression/skew.hpp"

namespace slant::expression {

/// What the rest of the expression asks of a step.
struct Demand {
  std::size_t users = 0;
  bool needed = false;   ///< If not, only chains use it, and they may take its factors instead.
  bool weighed = false;  ///< Its estimate bears on the order of some chain.
};

/// Plans an expression's chains, inputs first. Each may look into the shared and the transposed
/// products among its factors; one that no chain keeps stays in the table, and never runs.
class ProductPlanner {
public:
  ProductPlanner(StepTable& table, SkewMeter& skews) : table_(table), skews_(skews) {}

  std::size_t multiply(const std::vector<Factor>& written, Demand demand);
  std::size_t transpose(Operation operation, std::size_t input, Demand demand);

private:
  struct Product {
    std::vector<Factor> factors{};
    double unpaid_work = 0;  ///< 0 once it is sure to run.
    std::size_t users = 1;   ///< Those that are yet to choose, and would share that work.
  };

  std::vector<Factor> opened(const std::vector<Factor>& written) const;
  void offer(PricedStep product, std::vector<Factor> factors, Demand demand);
  double price_of(std::size_t step) const;
  void mark_needed(std::size_t step);

  StepTable& table_;
  SkewMeter& skews_;
  std::map<std::size_t, Product> products_;
  std::map<RunKey, std::size_t> runs_;
};

}  // namespace slant::expression
