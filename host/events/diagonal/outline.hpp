#pragma once

#include <optional>
#include <vector>

#include "events/diagonal/formula.hpp"
#include "events/diagonal/terms.hpp"

namespace slant::detail {

/// All of a result but its stored values. The host finds it from the operands' tables.
template <class M>
struct ResultOutline {
  TilePattern pattern;
  std::vector<bool> stored{};                  ///< By diagonal.
  std::vector<M> constants{};                  ///< By diagonal.
  std::vector<kernels::DiagonalTerm> terms{};  ///< Of the stored diagonals.
};

/// A diagonal is constant if all its terms are, and every row gives it the same bits.
/// Nothing if merging would move fewer bytes.
template <class M>
std::optional<ResultOutline<M>> outline_result(const DiagonalFormula<M>& formula,
                                               bool find_constants);

}  // namespace slant::detail
