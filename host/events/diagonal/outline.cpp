#include "events/diagonal/outline.hpp"

#include <algorithm>
#include <bit>

#include "events/diagonal/cost.hpp"

namespace slant::detail {
namespace {

using kernels::DiagonalTerm;
using kernels::RowSet;

/// Follows which of a result's diagonals have one value, adding as the kernels would.
template <class M>
class ConstantFinder {
public:
  ConstantFinder(const DiagonalFormula<M>& formula, const ResultTerms& terms, bool find_constants)
      : diagonals_(terms.offsets.size(), Seen{.varies = !find_constants}) {
    for (const DiagonalTerm& term : terms.list) values_.push_back(value_of(formula, term));
  }

  bool varies(Index diagonal) const { return diagonals_[diagonal].varies; }
  M value(Index diagonal) const { return diagonals_[diagonal].value.value_or(M{}); }

  /// One tile's part of a diagonal, whose terms are [first, last) and have `rows`, `all` together.
  void note(Index diagonal, RowSet all, const std::vector<RowSet>& rows, Index first, Index last) {
    Seen& seen = diagonals_[diagonal];
    if (seen.varies) return;
    sums_.assign(1, {all, kernels::empty_sum<M>()});
    for (Index term = first; term < last; ++term) {
      if (!rows[term].any()) continue;
      const std::optional<M>& value = values_[term];
      if (!value) {
        seen.varies = true;
        return;
      }
      add(rows[term], *value);
    }
    const M expected = seen.value.value_or(sums_[0].value);
    seen.value = expected;
    seen.varies = !std::ranges::all_of(
        sums_, [&](const Sum& sum) { return kernels::same_bits(sum.value, expected); });
  }

private:
  struct Seen {
    bool varies;
    std::optional<M> value{};
  };

  /// Rows that have had the same terms.
  struct Sum {
    RowSet rows;
    M value;
  };

  /// Nothing unless its factors are constant.
  static std::optional<M> value_of(const DiagonalFormula<M>& formula, const DiagonalTerm& term) {
    const std::optional<M> a = term.a >= 0 ? formula.a->constant(term.a) : formula.beta;
    const std::optional<M> b = term.b >= 0 ? formula.b->constant(term.b) : formula.alpha;
    if (!a || !b) return std::nullopt;
    if (formula.combination == Combination::product) return kernels::times(*a, *b);
    if (formula.combination == Combination::conjugate_transpose) return kernels::conjugate(*b);
    return term.a >= 0 ? kernels::scaled(formula.alpha, *a) : kernels::scaled(formula.beta, *b);
  }

  void add(RowSet rows, M value) {
    for (std::size_t k = 0, count = sums_.size(); k < count; ++k) {
      const Sum sum = sums_[k];
      if (!(sum.rows & rows).any()) continue;
      sums_[k] = {sum.rows & rows, sum.value + value};
      if (sum.rows.without(rows).any()) sums_.push_back({sum.rows.without(rows), sum.value});
    }
  }

  std::vector<Seen> diagonals_;
  std::vector<std::optional<M>> values_;  // By term.
  std::vector<Sum> sums_;
};

/// Of one diagonal, over all tiles.
struct DiagonalWork {
  Index crossings = 0;
  Index terms = 0;
};

template <class M>
class Outliner {
public:
  Outliner(const DiagonalFormula<M>& formula, const ResultTerms& terms, bool find_constants)
      : terms_(terms), constants_(formula, terms, find_constants), work_(terms.offsets.size()) {}

  /// The operands have one pattern, so every term has all the rows of its diagonal.
  TilePattern keep_pattern(const TilePattern& pattern) {
    const RowSet any_row{1, 0};
    rows_.assign(terms_.list.size(), any_row);
    for_each_diagonal([](int, RowSet, Index) {});
    const Index operands = terms_.b != nullptr ? 2 : 1;
    for (Index shape = 0; shape < pattern.shapes(); ++shape) {
      for (const Crossing& crossing : pattern.crossings(shape))
        count_work(crossing.diagonal, operands, pattern.uses(shape));
    }
    return pattern;
  }

  TilePattern derive_pattern() {
    const TileKinds kinds(terms_);
    const auto crossings_of = [&](Index kind, std::vector<Crossing>& crossings) {
      kinds.find_rows(kind, rows_);
      for_each_diagonal([&](int diagonal, RowSet all, Index terms) {
        crossings.push_back({static_cast<kernels::Word>(diagonal),
                             std::bit_cast<decltype(Crossing::presence)>(all)});
        count_work(diagonal, terms, kinds.uses(kind));
      });
    };
    return {terms_.rows, terms_.cols, terms_.offsets, kinds.of_tiles(), crossings_of};
  }

  std::optional<ResultOutline<M>> finish(TilePattern pattern, const StayingCost& cost) const {
    ResultOutline<M> outline{std::move(pattern)};
    DiagonalWork total;
    std::vector<int> numbers(work_.size(), -1);  // Of those that are stored.
    for (Index diagonal = 0; diagonal < std::ssize(work_); ++diagonal) {
      if (work_[diagonal].crossings == 0) continue;
      if (constants_.varies(diagonal)) {
        numbers[diagonal] = static_cast<int>(outline.stored.size());
        total.crossings += work_[diagonal].crossings;
        total.terms += work_[diagonal].terms;
      }
      outline.stored.push_back(constants_.varies(diagonal));
      outline.constants.push_back(constants_.value(diagonal));
    }
    if (!cost.repays_values(outline.pattern.entries(), total.crossings, total.terms))
      return std::nullopt;
    for (DiagonalTerm term : terms_.list) {
      term.result = numbers[term.result];
      if (term.result >= 0) outline.terms.push_back(term);
    }
    return outline;
  }

private:
  /// Notes the value of each diagonal that has any of `rows_`, and calls `visit` with its number,
  /// its rows, and how many of its terms have any.
  template <class Visit>
  void for_each_diagonal(Visit visit) {
    const Index count = std::ssize(terms_.list);
    for (Index first = 0, last = 0; first < count; first = last) {
      const int diagonal = terms_.list[first].result;
      RowSet all;
      Index terms = 0;
      for (; last < count && terms_.list[last].result == diagonal; ++last) {
        all = all | rows_[last];
        terms += rows_[last].any() ? 1 : 0;
      }
      if (terms == 0) continue;
      constants_.note(diagonal, all, rows_, first, last);
      visit(diagonal, all, terms);
    }
  }

  void count_work(Index diagonal, Index terms, Index tiles) {
    work_[diagonal].crossings += tiles;
    work_[diagonal].terms += tiles * terms;
  }

  const ResultTerms& terms_;
  ConstantFinder<M> constants_;
  std::vector<DiagonalWork> work_;
  std::vector<RowSet> rows_;  // By term, in the tile at hand.
};

}  // namespace

template <class M>
std::optional<ResultOutline<M>> outline_result(const DiagonalFormula<M>& formula,
                                               bool find_constants) {
  const TilePattern* const a = formula.a != nullptr ? &formula.a->pattern() : nullptr;
  const TilePattern* const b = formula.b != nullptr ? &formula.b->pattern() : nullptr;
  const bool is_sum = formula.combination == Combination::sum;
  const bool is_product = formula.combination == Combination::product;
  const StayingCost cost(a, b, is_product, sizeof(M));
  const bool keeps_pattern = is_sum && (b == nullptr || *a == *b);
  if (!keeps_pattern && !cost.repays_outline()) return std::nullopt;

  const ResultTerms terms = is_sum       ? ResultTerms::of_sum(*a, b)
                            : is_product ? ResultTerms::of_product(*a, *b)
                                         : ResultTerms::of_transpose(*b);
  Outliner<M> outliner(formula, terms, find_constants);
  return outliner.finish(keeps_pattern ? outliner.keep_pattern(*a) : outliner.derive_pattern(),
                         cost);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define SLANT_INSTANTIATE(M) \
  template std::optional<ResultOutline<M>> outline_result(const DiagonalFormula<M>&, bool);
// NOLINTEND(bugprone-macro-parentheses)
SLANT_FOR_LOWERED_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
