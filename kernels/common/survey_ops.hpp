#pragma once

// Functions that measure a sorted CSR matrix for the classifier.

#include "common/pattern_ops.hpp"
#include "common/sorting.hpp"
#include "common/sums.hpp"

namespace slant::kernels {

/// Takes a slice of rows. Sums: the lengths' squared distances from `mean`, and the slots that the
/// slices have when padded to their longest rows. Peak: the longest.
struct MeasureRows {
  static constexpr int sum_count = 3;
  static constexpr int peak_count = 1;
  static constexpr int slice_rows = 32;

  Index size;
  CsrPattern csr;
  double mean;
  Sums sums{};

  SLANT_INLINE void operator()(Index slice, double* sum) const {
    Index longest = 0;
    const Index end = smaller((slice + 1) * slice_rows, csr.rows);
    for (Index row = slice * slice_rows; row < end; ++row) {
      const Index length = csr.offsets[row + 1] - csr.offsets[row];
      const double distance = static_cast<double>(length) - mean;
      sum[0] += distance * distance;
      longest = larger(longest, length);
    }
    sum[1] += static_cast<double>(longest * slice_rows);
    raise_peak(sum[2], static_cast<double>(longest));
  }
};

struct SampledEntry {
  int row;
  int column;
  Key fingerprint;  ///< Equal for equal values.
};

/// Copies the entries of some tiles. It takes one of their rows.
struct SampleTiles {
  Index size;
  CsrPattern csr;
  const Index* tiles;
  const Index* firsts;  ///< Where each tile's entries go. Those past its room are left out.
  const Word* values;
  int words_per_value;
  SampledEntry* sample;

  SLANT_INLINE void operator()(Index i) const {
    const Index tile_start = tiles[i / tile_rows] * tile_rows;
    const Index row = tile_start + i % tile_rows;
    if (row >= csr.rows) return;
    const Index shift = firsts[i / tile_rows] - csr.offsets[tile_start];
    const Index end = smaller(csr.offsets[row + 1], firsts[i / tile_rows + 1] - shift);
    for (Index entry = csr.offsets[row]; entry < end; ++entry) {
      Key fingerprint = 0;
      for (int k = 0; k < words_per_value; ++k) {
        fingerprint = fingerprint * 0x9E3779B97F4A7C15ULL + values[entry * words_per_value + k];
      }
      sample[entry + shift] = {static_cast<int>(row), static_cast<int>(csr.columns[entry]),
                               fingerprint};
    }
  }
};

}  // namespace slant::kernels
