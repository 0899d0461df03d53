#include "events/expression/chain.hpp"

#include <algorithm>
#include <set>

namespace slant::expression {
namespace {

/// Trying every order takes the cube of this.
constexpr std::size_t longest_searched_chain = 32;

/// Multiplies the cheapest neighbours until the chain is short enough to search.
std::vector<Factor> shorten_chain(StepTable& table, std::vector<Factor> factors) {
  // A product takes the place of its left factor.
  std::set<std::size_t> places;
  std::set<std::pair<double, std::size_t>> offers;
  std::vector<double> offered_work(factors.size());
  const auto withdraw = [&](std::size_t left) { offers.erase({offered_work[left], left}); };
  const auto offer = [&](std::size_t left) {
    withdraw(left);
    const auto next = places.upper_bound(left);
    if (next == places.end()) return;
    const Factor& right = factors[*next];
    offered_work[left] = estimate_product(estimate_of(table[factors[left].step]),
                                          estimate_of(table[right.step]), right.skew)
                             .work;
    offers.emplace(offered_work[left], left);
  };

  for (std::size_t place = factors.size(); place-- > 0;) {
    places.insert(place);
    offer(place);
  }
  while (places.size() > longest_searched_chain) {
    const auto left = places.find(offers.begin()->second);
    const std::size_t right = *std::next(left);
    factors[*left].step =
        table.multiply(factors[*left].step, factors[right].step, factors[right].skew);
    withdraw(right);
    places.erase(right);
    offer(*left);
    if (left != places.begin()) offer(*std::prev(left));
  }

  std::vector<Factor> rest;
  rest.reserve(places.size());
  for (const std::size_t place : places) rest.push_back(factors[place]);
  return rest;
}

/// The matrix chain problem, by dynamic programming over the runs of factors from `first` to
/// `last`.
class ChainSearch {
public:
  ChainSearch(StepTable& table, std::vector<Factor> factors)
      : table_(table), factors_(std::move(factors)), runs_(factors_.size() * factors_.size()) {}

  std::size_t multiply_all() {
    for (std::size_t last = 0; last < factors_.size(); ++last) {
      const std::size_t step = factors_[last].step;
      best(last, last) = {.estimate = estimate_of(table_[step]), .step = step};
      for (std::size_t first = last; first-- > 0;) {
        // A tie goes to the order in which products are written.
        Run& run = best(first, last) = split_before(first, last, last);
        for (std::size_t split = last - 1; split > first; --split) {
          const Run other = split_before(first, split, last);
          if (other.total_work < run.total_work) run = other;
        }
      }
    }
    return multiply(0, factors_.size() - 1);
  }

private:
  struct Run {
    Estimate estimate{};
    double total_work = 0;
    std::size_t split = 0;
    std::optional<std::size_t> step{};  ///< Where the table has it already, at no more cost.
  };

  Run& best(std::size_t first, std::size_t last) { return runs_[first * factors_.size() + last]; }

  Run split_before(std::size_t first, std::size_t split, std::size_t last) {
    const Run &left = best(first, split - 1), &right = best(split, last);
    if (left.step && right.step) {
      if (const auto known = table_.find_product(*left.step, *right.step)) {
        return {.estimate = estimate_of(table_[*known]), .step = known};
      }
    }
    const Factor* factor = factors_.data();
    const bool square =
        std::equal(factor + first, factor + split, factor + split, factor + last + 1,
                   [](Factor a, Factor b) { return a.step == b.step; });
    const Estimate product = estimate_product(left.estimate, right.estimate, factor[split].skew);
    return {product, left.total_work + (square ? 0 : right.total_work) + product.work, split};
  }

  std::size_t multiply(std::size_t first, std::size_t last) {
    const Run run = best(first, last);
    if (run.step) return *run.step;
    const std::size_t left = multiply(first, run.split - 1);
    return table_.multiply(left, multiply(run.split, last), factors_[run.split].skew);
  }

  StepTable& table_;
  std::vector<Factor> factors_;
  std::vector<Run> runs_;
};

}  // namespace

std::size_t multiply_chain(StepTable& table, std::vector<Factor> factors) {
  return ChainSearch(table, shorten_chain(table, std::move(factors))).multiply_all();
}

}  // namespace slant::expression
