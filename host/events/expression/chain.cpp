#include "events/expression/chain.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace slant::expression {
namespace {

/// The estimates can miss a hub that the writer knows of, so a small gain is not worth the risk.
bool clearly_cheaper(double work, double than) {
  return 2 * work < than;
}

Factor joined(StepTable& table, Factor left, const Factor& right) {
  left.step = table.multiply(left.step, right.step, right.skew);
  left.work += right.work + table[left.step].estimated_work;
  return left;
}

PricedStep multiply_as_written(StepTable& table, const std::vector<Factor>& factors) {
  std::vector<Factor> stack;
  const auto join_last = [&] {
    const Factor right = stack.back();
    stack.pop_back();
    stack.back() = joined(table, stack.back(), right);
  };
  for (const Factor& factor : factors) {
    while (stack.size() > 1 && stack.back().rank <= factor.rank) join_last();
    stack.push_back(factor);
  }
  while (stack.size() > 1) join_last();
  return {stack[0].step, stack[0].work};
}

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
    factors[*left] = joined(table, factors[*left], factors[right]);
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

  OrderedChain multiply_all(const ProductFinder& find) {
    for (std::size_t last = 0; last < factors_.size(); ++last) {
      const Factor& factor = factors_[last];
      best(last, last) = {estimate_of(table_[factor.step]), factor.work, 0, factor.step};
      for (std::size_t first = last; first-- > 0;) {
        Run& run = best(first, last) = choose_split(first, last);
        const std::optional<PricedStep> known = find(key_of(first, last));
        if (known && !clearly_cheaper(run.total_work, known->work)) {
          run.step = known->step;
          run.total_work = known->work;
        }
      }
    }
    const std::size_t last = factors_.size() - 1;
    return {{multiply(0, last), best(0, last).total_work}, std::move(used_)};
  }

private:
  struct Run {
    Estimate estimate{};
    double total_work = 0;
    std::size_t split = 0;
    std::optional<std::size_t> step{};  ///< Where the table has it already.
  };

  Run& best(std::size_t first, std::size_t last) { return runs_[first * factors_.size() + last]; }

  RunKey key_of(std::size_t first, std::size_t last) const {
    RunKey key;
    for (std::size_t place = first; place <= last; ++place) key.push_back(factors_[place].step);
    return key;
  }

  Run choose_split(std::size_t first, std::size_t last) {
    Run written = split_before(first, last, last), cheapest = written;
    for (std::size_t split = last - 1; split > first; --split) {
      const Run other = split_before(first, split, last);
      if (factors_[split].rank > factors_[written.split].rank) written = other;
      if (other.total_work < cheapest.total_work) cheapest = other;
    }
    return clearly_cheaper(cheapest.total_work, written.total_work) ? cheapest : written;
  }

  Run split_before(std::size_t first, std::size_t split, std::size_t last) {
    const Run &left = best(first, split - 1), &right = best(split, last);
    const Factor* factor = factors_.data();
    const bool square =
        std::equal(factor + first, factor + split, factor + split, factor + last + 1,
                   [](Factor a, Factor b) { return a.step == b.step; });
    const Estimate product = estimate_product(left.estimate, right.estimate, factor[split].skew);
    return {product, left.total_work + (square ? 0 : right.total_work) + product.work, split};
  }

  std::size_t multiply(std::size_t first, std::size_t last) {
    Run run = best(first, last);
    if (!run.step) {
      const std::size_t left = multiply(first, run.split - 1);
      run.step = table_.multiply(left, multiply(run.split, last), factors_[run.split].skew);
    }
    if (first < last) used_.emplace_back(key_of(first, last), *run.step);
    return *run.step;
  }

  StepTable& table_;
  std::vector<Factor> factors_;
  std::vector<Run> runs_;
  std::vector<std::pair<RunKey, std::size_t>> used_;
};

}  // namespace

OrderedChain multiply_chain(StepTable& table, const std::vector<Factor>& factors,
                            const ProductFinder& find) {
  if (factors.size() <= longest_searched_chain)
    return ChainSearch(table, factors).multiply_all(find);

  // Work that every order of the rest shares would hide their differences.
  std::vector<Factor> rest = shorten_chain(table, factors);
  double shortening = 0;
  for (Factor& factor : rest) shortening += std::exchange(factor.work, 0);
  OrderedChain searched = ChainSearch(table, std::move(rest)).multiply_all(find);
  searched.result.work += shortening;

  // Shortening pays no heed to the written order.
  const PricedStep written = multiply_as_written(table, factors);
  if (clearly_cheaper(searched.result.work, written.work)) return searched;
  return {written};
}

}  // namespace slant::expression
