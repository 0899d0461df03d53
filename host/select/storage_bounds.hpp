#pragma once

#include "core/reducer.hpp"
#include "formats/diagonal_extent.hpp"
#include "select/diagonal_survey.hpp"

namespace slant::detail {

/// Counts that a matrix's diagonal formats cannot exceed. A sample proves nothing of the tiles that
/// it missed, so kernels take them from the occupied diagonals and from each tile's entries.
class ExtentBounds {
public:
  /// Without `counts_strays`, which takes a pass over the pattern, every entry may be a stray.
  /// `block` is IndexBDIA's. It waits once, on the reducer's main channel.
  ExtentBounds(Reducer& reducer, const CsrInput& csr, const Sample& sample,
               const DiagonalSurvey& survey, bool counts_strays, int block);

  const DiagonalExtent& all() const noexcept { return all_; }

  /// The diagonals, and the exact slots of DIA and BRCSD-I.
  const MatrixStructure& piece_slots() const noexcept { return piece_slots_; }

  /// What stays out of a remainder, and the entries that go there.
  const DiagonalExtent& kept() const noexcept { return kept_; }
  Index strays() const noexcept { return strays_; }

  /// IndexBDIA's, by a pass over the pattern.
  DiagonalExtent of_blocks() const;

  /// The same with no pass. It is close where the entries form no blocks: each diagonal then
  /// spreads over as many offsets as a block has rows.
  DiagonalExtent of_spread_diagonals() const;

private:
  kernels::MeasureExtent measure(const int* offsets, Index diagonals, int block) const;

  Reducer& reducer_;
  const CsrInput& csr_;
  int block_;
  Index tiles_;
  DiagonalExtent all_;
  DiagonalExtent kept_;
  MatrixStructure piece_slots_;
  Index strays_;
  Index spread_offsets_;
};

}  // namespace slant::detail
