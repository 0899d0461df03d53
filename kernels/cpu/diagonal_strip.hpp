#pragma once

// The row-tile function of DIA, BRCSD-I and BRCSD-II. A tile is taken in strips whose sums stay
// in registers across all of its diagonals.

#include <bit>
#include <type_traits>

#include "common/diagonal_view.hpp"
#include "cpu/simd.hpp"

namespace slant::kernels::cpu {

template <class T>
inline constexpr int strip_rows = packs_per_strip * pack_size<T>;

inline constexpr int strip_bytes = packs_per_strip * pack_bytes;

template <class T>
using Strip = Pack<T>[packs_per_strip];

template <class T>
inline constexpr std::uint64_t full_strip = ~std::uint64_t{0} >> (64 - strip_rows<T>);

template <class T>
std::uint64_t strip_presence(const Presence& presence, int first_row) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t bits = 0;
  std::memcpy(&bits, reinterpret_cast<const char*>(presence.words) + first_row / 8,
              strip_rows<T> / 8);
  return bits;
}

/// For each pattern of presence bits in a pack, all ones in the lanes of the present rows.
template <class T>
struct LaneMasks {
  using Lane = std::conditional_t<sizeof(Real<T>) == 8, std::int64_t, std::int32_t>;
  using Mask = typename VectorOf<Lane, pack_bytes>::Type;
  static constexpr int patterns = 1 << pack_size<T>;
  static constexpr int lanes = pack_bytes / sizeof(Lane);

  alignas(pack_bytes) Lane table[patterns][lanes]{};

  constexpr LaneMasks() {
    for (int bits = 0; bits < patterns; ++bits) {
      for (int lane = 0; lane < lanes; ++lane) {
        table[bits][lane] = -((bits >> (lane / components<T>)) & 1);
      }
    }
  }

  Pack<T> select(std::uint64_t bits, Pack<T> present, Pack<T> absent) const {
    Mask mask;
    std::memcpy(&mask, table[bits % patterns], pack_bytes);
    return reinterpret_cast<Pack<T>>((reinterpret_cast<Mask>(present) & mask) |
                                     (reinterpret_cast<Mask>(absent) & ~mask));
  }
};

template <class T>
inline constexpr LaneMasks<T> lane_masks{};

/// Adds one segment's part of a strip. `factors(p)` gives the values for pack p.
template <class T, class FactorsOf>
void add_segment(std::uint64_t present, const T* x, Index first_column, Index cols,
                 const FactorsOf& factors, Strip<T>& sums) {
  if (present == full_strip<T>) [[likely]] {
#pragma GCC unroll 8
    for (int p = 0; p < packs_per_strip; ++p) {
      sums[p] = factors(p).multiply_add(load(x + first_column + p * pack_size<T>), sums[p]);
    }
  } else if (present != 0) {
    Padded<T, strip_rows<T>> padded;
    const T* operands = padded.read(x, first_column, cols);
#pragma GCC unroll 8
    for (int p = 0; p < packs_per_strip; ++p) {
      const Pack<T> added = factors(p).multiply_add(load(operands + p * pack_size<T>), sums[p]);
      sums[p] = lane_masks<T>.select(present >> (p * pack_size<T>), added, sums[p]);
    }
  }
}

/// Fetches as many values of the tile `ahead` as a strip uses of its own. Values that lie together
/// are fetched in address order, which memory serves fastest.
template <class M, class T>
class ValuePrefetcher {
public:
  ValuePrefetcher(const DiagonalView<M>& a, const Tile& tile, const Tile& ahead, int local_row)
      : values_(a.values + ahead.first_value) {
    const bool together = ahead.first_value == tile.first_value + Index{tile.stored} * tile_rows;
    position_ = together ? Index{local_row} * tile.stored : local_row;
    step_ = together ? strip_rows<T> : 0;
    stride_ = together ? 0 : ahead.stride;
  }

  void next(const Segment& segment) {
    prefetch<strip_rows<T> * sizeof(M)>(values_,
                                        (position_ + segment.stream * stride_) * sizeof(M));
    position_ += step_;
  }

private:
  const M* values_;
  Index position_;
  Index step_;
  Index stride_;
};

/// Adds a strip of A x to `sums`.
template <class M, class T>
void multiply_strip(const DiagonalView<M>& a, const Tile& tile, const Tile& ahead, Index first_row,
                    const T* x, Strip<T>& sums) {
  const auto local_row = static_cast<int>(first_row % tile_rows);
  const Segment* segment = a.segments + tile.first_segment;
  const Segment* const stored_end = segment + tile.stored;
  const Segment* const full_end = stored_end + tile.full;
  const Segment* const end = full_end + tile.gapped;

  ValuePrefetcher<M, T> prefetcher(a, tile, ahead, local_row);
  for (; segment != stored_end; ++segment) {
    prefetcher.next(*segment);
    const M* values = a.stream(tile, segment->stream) + local_row;
    const auto factors = [&](int p) {
      return Factors<M>::template from<T>(values + p * pack_size<T>);
    };
    add_segment(strip_presence<T>(segment->presence, local_row), x, first_row + segment->offset,
                a.cols, factors, sums);
  }
  for (; segment != full_end; ++segment) {
    const auto constant = Factors<M>::all(a.constants[segment->diagonal]);
    add_segment(
        full_strip<T>, x, first_row + segment->offset, a.cols, [&](int) { return constant; }, sums);
  }
  for (; segment != end; ++segment) {
    const auto constant = Factors<M>::all(a.constants[segment->diagonal]);
    add_segment(
        strip_presence<T>(segment->presence, local_row), x, first_row + segment->offset, a.cols,
        [&](int) { return constant; }, sums);
  }
}

}  // namespace slant::kernels::cpu
