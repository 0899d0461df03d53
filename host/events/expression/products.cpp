#include "events/expression/products.hpp"

#include <algorithm>

namespace slant::expression {

std::size_t ProductPlanner::multiply(const std::vector<Factor>& written, Demand demand) {
  std::vector<Factor> factors = opened(written);
  for (std::size_t place = 1; demand.weighed && place < factors.size(); ++place) {
    factors[place].skew =
        skews_.between(table_.steps(), factors[place - 1].step, factors[place].step);
  }
  const OrderedChain chain = multiply_chain(table_, factors, [&](const RunKey& key) {
    const auto run = runs_.find(key);
    if (run == runs_.end()) return std::optional<PricedStep>();
    return std::optional(PricedStep{run->second, price_of(run->second)});
  });

  for (const Factor& factor : written) {
    const auto product = products_.find(factor.step);
    if (product != products_.end() && product->second.users > 1) --product->second.users;
  }
  if (demand.needed) {
    for (const auto& [key, step] : chain.runs) {
      runs_[key] = step;
      mark_needed(step);
    }
  }
  offer(chain.result, std::move(factors), demand);
  return chain.result.step;
}

std::size_t ProductPlanner::transpose(Operation operation, std::size_t input, Demand demand) {
  const std::size_t step = table_.transpose(operation, input);
  const auto product = products_.find(input);
  if (product == products_.end()) return step;

  // (AB)' is B'A'.
  const std::vector<Factor>& forward = product->second.factors;
  std::vector<Factor> factors;
  for (std::size_t place = forward.size(); place-- > 0;) {
    const std::size_t factor = forward[place].step;
    const bool cancels = table_[factor].operation == operation;
    const std::size_t flipped =
        cancels ? table_[factor].inputs[0] : table_.transpose(operation, factor);
    factors.push_back({.step = flipped,
                       .rank = factors.empty() ? 0 : forward[place + 1].rank,
                       .work = cancels ? 0 : table_[flipped].estimated_work});
  }
  offer({step, price_of(input) + table_[step].estimated_work}, std::move(factors), demand);
  return step;
}

/// Puts products' factors in their places, as long as the chain can still be searched.
std::vector<Factor> ProductPlanner::opened(const std::vector<Factor>& written) const {
  std::vector<Factor> factors;
  std::vector<std::size_t> starts;
  std::size_t length = written.size(), highest_inner_rank = 0;
  for (const Factor& factor : written) {
    starts.push_back(factors.size());
    const auto product = products_.find(factor.step);
    if (product == products_.end() ||
        length + product->second.factors.size() - 1 > longest_searched_chain) {
      factors.push_back(factor);
      continue;
    }
    length += product->second.factors.size() - 1;
    for (const Factor& inner : product->second.factors) {
      factors.push_back(inner);
      highest_inner_rank = std::max(highest_inner_rank, inner.rank);
    }
  }
  for (std::size_t place = 1; place < written.size(); ++place) {
    factors[starts[place]].rank = highest_inner_rank + written[place].rank;
  }
  return factors;
}

void ProductPlanner::offer(PricedStep product, std::vector<Factor> factors, Demand demand) {
  if (factors.size() > longest_searched_chain) return;
  RunKey key;
  for (const Factor& factor : factors) key.push_back(factor.step);
  runs_.emplace(std::move(key), product.step);
  products_.try_emplace(product.step, Product{std::move(factors), product.work,
                                              std::max<std::size_t>(demand.users, 1)});
  if (demand.needed) mark_needed(product.step);
}

double ProductPlanner::price_of(std::size_t step) const {
  const auto product = products_.find(step);
  if (product == products_.end()) return 0;
  return product->second.unpaid_work / static_cast<double>(product->second.users);
}

void ProductPlanner::mark_needed(std::size_t step) {
  const auto product = products_.find(step);
  if (product == products_.end() || product->second.unpaid_work == 0) return;
  product->second.unpaid_work = 0;
  if (is_transpose(table_[step].operation)) mark_needed(table_[step].inputs[0]);
}

}  // namespace slant::expression
