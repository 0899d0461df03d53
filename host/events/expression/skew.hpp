#pragma once

#include "events/expression/step_table.hpp"

namespace slant::expression {

/// An operand, as it is or under one of the transposes.
struct Side {
  std::size_t operand = 0;
  Operation operation = Operation::operand;

  bool transposed() const noexcept { return operation != Operation::operand; }
  friend bool operator==(Side, Side) = default;
};

/// The scalar products in the product of two sides, of which at most one is transposed.
using ProductCounter = std::function<Index(Side left, Side right)>;

/// How many times more scalar products a product takes than evenly spread entries would. Only
/// operands exist yet, so it is counted on those that meet where the two factors touch.
class SkewMeter {
public:
  explicit SkewMeter(ProductCounter count) : count_(std::move(count)) {}

  double between(const std::vector<Step>& steps, std::size_t left, std::size_t right);

  /// Estimates the steps again, with the skews that no choice needed.
  void refine(std::vector<Step>& steps);

private:
  double products(Side left, Side right);

  ProductCounter count_;
  std::map<std::tuple<std::size_t, bool, std::size_t, bool>, Index> counts_;
};

}  // namespace slant::expression
