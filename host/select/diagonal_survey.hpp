#pragma once

#include <vector>

#include "select/sample.hpp"
#include "slant/matrix.hpp"

namespace slant::detail {

/// Of a diagonal format. In bytes, that is about 4 times CSR.
inline constexpr Index max_slots_per_entry = 5;

inline double ratio(Index part, Index whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// What some diagonals take in a sample, when each tile keeps only those that cross it.
struct DiagonalLoad {
  Index entries = 0;
  Index slots = 0;
  Index stored_slots = 0;  ///< Without the constant diagonals.
  Index crossings = 0;
};

struct DiagonalSurvey {
  Index seen = 0;
  Index true_diagonals = 0;
  double constant_share = 0;
  double new_shape_share = 1;  ///< The tiles that are like no earlier one.
  DiagonalLoad all;
  DiagonalLoad kept;                   ///< Those that are too full for the remainder.
  std::vector<int> kept_offsets;       ///< Rising.
  std::vector<Index> varying_offsets;  ///< Those that cannot be held as constants.
};

DiagonalSurvey survey_diagonals(const Sample& sample, Index cols, const MatrixOptions& options);

struct BlockSurvey {
  int size = 2;
  double fill = 1;
  Index diagonals = 0;  ///< Those seen, with offsets counted from the blocks' first rows.
  double height = kernels::tile_rows;  ///< Of the tile that a diagonal crosses, on average.
};

/// Tries the sizes from `least` to `most`, on a part of the sample.
BlockSurvey survey_blocks(const Sample& sample, int least = 2, int most = 16);

/// Minus the log-log slope of the row lengths' histogram, from its peak on. 0 for even rows.
double power_law_exponent(const Sample& sample);

}  // namespace slant::detail
