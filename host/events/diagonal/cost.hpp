#pragma once

#include <algorithm>

#include "core/machine.hpp"
#include "formats/tile_pattern.hpp"
#include "select/analysis.hpp"

namespace slant::detail {

/// Weighs staying diagonal against merging, in bytes. Both read the operands' formats once, which
/// is left out. The verdict is the same on every device.
class StayingCost {
public:
  /// Either operand may be null.
  StayingCost(const TilePattern* a, const TilePattern* b, bool is_product, Index value_bytes)
      : value_bytes_(static_cast<double>(value_bytes)) {
    const Size left(a);
    const Size right(b);
    entries_ = left.entries + right.entries;
    events_ = entries_;
    lookups_ = left.tiles * left.diagonals + right.tiles * right.diagonals;
    if (is_product) {
      events_ = left.entries * right.entries / std::max(right.rows, 1.0);
      lookups_ += left.tiles * left.diagonals * right.diagonals;
    } else if (a == nullptr) {
      lookups_ += right.cols / kernels::tile_rows * right.diagonals;
    }
  }

  /// Whether to find the result's pattern at all. That takes a segment for each tile and term,
  /// unless tiles are alike.
  bool repays_outline() const {
    return lookups_ * sizeof(kernels::Segment) <= merge_bytes(events_);
  }

  /// Over all tiles, the result has `streams` stored, and they have `terms`.
  bool repays_values(Index result_entries, Index streams, Index terms) const {
    const double loads = 2 * static_cast<double>(terms) * cpu_machine.cached_byte_cost;
    return (static_cast<double>(streams) + loads) * kernels::tile_rows * value_bytes_ <=
           merge_bytes(static_cast<double>(result_entries));
  }

private:
  struct Size {
    explicit Size(const TilePattern* pattern) {
      if (pattern == nullptr) return;
      rows = static_cast<double>(pattern->rows());
      cols = static_cast<double>(pattern->cols());
      tiles = static_cast<double>(pattern->tiles());
      diagonals = static_cast<double>(pattern->diagonals());
      entries = static_cast<double>(pattern->entries());
    }

    double rows = 0;
    double cols = 0;
    double tiles = 0;
    double diagonals = 0;
    double entries = 0;
  };

  /// The operands are written as CSR and read again. In the caches, each of an event's two passes
  /// reads an entry, and one sums it. A tiny matrix is not blamed for its padding.
  double merge_bytes(double result_entries) const {
    return (value_bytes_ + sizeof(int)) *
           (2 * entries_ + result_entries + 3 * events_ * cpu_machine.cached_byte_cost +
            free_padding);
  }

  double value_bytes_;
  double entries_;
  double events_;  // For a product, as if B's rows were of one length.
  double lookups_;
};

}  // namespace slant::detail
