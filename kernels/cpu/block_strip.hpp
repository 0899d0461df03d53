#pragma once

// The row-tile function of IndexBDIA. The rows of a block read the same element of x, so a pack of
// operands is spread out from a few elements.

#include "cpu/diagonal_strip.hpp"

namespace slant::kernels::cpu {

template <class T>
Pack<T> broadcast(T value) {
  if constexpr (is_complex<T>) {
    return alternate(value.re, value.im);
  } else {
    return alternate(value, value);
  }
}

/// Where the blocks of a strip's rows start, counted from the start of its first block.
template <class T>
class StripBlocks {
public:
  StripBlocks(Index first_row, int block) : first_(block_start(first_row, block)) {
    auto within = static_cast<int>(first_row - first_);
    for (int row = 0, start = 0; row < strip_rows<T>; ++row) {
      starts_[row] = start;
      if (start == starts_[row - row % pack_size<T>]) in_first_ |= std::uint64_t{1} << row;
      if (++within == block) {
        within = 0;
        start += block;
      }
    }
  }

  Index first() const { return first_; }
  Index last() const { return first_ + starts_[strip_rows<T> - 1]; }

  /// For blocks so large that a pack meets two at most. `x` is the first block's operand.
  Pack<T> from_two(const T* x, int pack) const {
    const int row = pack * pack_size<T>;
    if constexpr (pack_size<T> == 1) return load(x + starts_[row]);
    return lane_masks<T>.select(in_first_ >> row, broadcast(x[starts_[row]]),
                                broadcast(x[starts_[row + pack_size<T> - 1]]));
  }

  /// For any blocks. Rows that are not `present` get 0.
  Pack<T> gather(const T* x, Index first_column, int pack, std::uint64_t present) const {
    T operands[pack_size<T>];
    for (int lane = 0; lane < pack_size<T>; ++lane) {
      const int row = pack * pack_size<T> + lane;
      operands[lane] = ((present >> row) & 1U) != 0 ? x[first_column + starts_[row]] : T{};
    }
    return load(operands);
  }

private:
  Index first_;
  int starts_[strip_rows<T>];
  std::uint64_t in_first_ = 0;  // The rows in the same block as the first of their pack.
};

/// Adds a strip of A x to `sums`. All of an IndexBDIA matrix's segments are stored.
template <class M, class T>
void multiply_block_strip(const DiagonalView<M>& a, const Tile& tile, const Tile& ahead,
                          Index first_row, const T* x, Strip<T>& sums) {
  const auto local_row = static_cast<int>(first_row % tile_rows);
  const StripBlocks<T> blocks(first_row, a.block);
  const bool two_at_most = a.block >= pack_size<T> - 1 || 2 * a.block == pack_size<T>;
  ValuePrefetcher<M, T> prefetcher(a, tile, ahead, local_row);

  const Segment* segment = a.segments + tile.first_segment;
  for (const Segment* const end = segment + tile.stored; segment != end; ++segment) {
    prefetcher.next(*segment);
    const M* values = a.stream(tile, segment->stream) + local_row;
    const std::uint64_t present = strip_presence<T>(segment->presence, local_row);
    const Index column = blocks.first() + segment->offset;
    const auto add = [&](bool masked, const auto& operands) {
#pragma GCC unroll 8
      for (int p = 0; p < packs_per_strip; ++p) {
        const Pack<T> added = Factors<M>::template from<T>(values + p * pack_size<T>)
                                  .multiply_add(operands(p), sums[p]);
        sums[p] =
            masked ? lane_masks<T>.select(present >> (p * pack_size<T>), added, sums[p]) : added;
      }
    };
    const auto from_two = [&](int p) { return blocks.from_two(x + column, p); };
    if (two_at_most && present == full_strip<T>) [[likely]] {
      add(false, from_two);
    } else if (present == 0) {
      continue;
    } else if (two_at_most && column >= 0 && blocks.last() + segment->offset < a.cols) {
      add(true, from_two);
    } else {
      add(true, [&](int p) { return blocks.gather(x, column, p, present); });
    }
  }
}

}  // namespace slant::kernels::cpu
