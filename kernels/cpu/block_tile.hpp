#pragma once

// The row-tile function of IndexBDIA. The rows of a block read the same element of x, so a pack of
// operands is spread out from a few elements.

#include <numeric>
#include <utility>

#include "cpu/diagonal_strip.hpp"

namespace slant::kernels::cpu {

using PackWords = VectorOf<int, pack_bytes>::Type;

inline PackWords permute(PackWords words, PackWords places) {
#ifdef __clang__
  return __builtin_shufflevector(words, places);
#else
  return __builtin_shuffle(words, places);
#endif
}

/// How a pack gets its operands, from the cheapest on.
enum class Spread {
  one,     ///< Its rows share a block.
  window,  ///< Their operands lie within a pack's length of x.
  two,     ///< Its later rows share a block with the next pack's first.
  gather,
};

template <class T>
Spread spread_for(int block) {
  constexpr auto rows = static_cast<int>(pack_size<T>);
  if (block % rows == 0) return Spread::one;
  if (block > rows) return Spread::two;
  const int deepest_start = block - std::gcd(block, rows);
  return (deepest_start + rows - 1) / block * block < rows ? Spread::window : Spread::gather;
}

/// Where the blocks of a tile's rows start, counted from the start of its first block.
template <class T>
class TileBlocks {
public:
  TileBlocks() = default;

  /// `within` is the place of the tile's first row in its block.
  TileBlocks(int within, int block) : within_(within) {
    constexpr int words = sizeof(T) / sizeof(int);
#pragma GCC unroll 1
    for (int row = 0; row < tile_rows; ++row) {
      starts_[row] = static_cast<int>(block_start(Index{within} + row, block));
      const int beyond = starts_[row] - starts_[row - row % pack_size<T>];
      for (int word = 0; word < words; ++word) {
        const int lane = row % pack_size<T> * words + word;
        lanes_[row / pack_size<T>][lane] = block < pack_size<T> ? beyond * words + word : -beyond;
      }
    }
    starts_[tile_rows] = starts_[tile_rows - 1];
  }

  int within() const { return within_; }

  /// The elements of x that `spread` may read.
  Index span() const { return starts_[tile_rows] + pack_size<T>; }

  /// `x` is the first block's operand.
  template <Spread How>
  Pack<T> spread(const T* x, Index pack) const {
    const T* first = x + starts_[pack * pack_size<T>];
    if constexpr (How == Spread::one) {
      return broadcast(*first);
    } else if constexpr (How == Spread::window) {
      return reinterpret_cast<Pack<T>>(
          permute(reinterpret_cast<PackWords>(load(first)), lanes_[pack]));
    } else {
      const auto bits_of = [](T value) { return reinterpret_cast<Pack<float>>(broadcast(value)); };
      const T* next = x + starts_[(pack + 1) * pack_size<T>];
      return reinterpret_cast<Pack<T>>(lanes_[pack] < 0 ? bits_of(*next) : bits_of(*first));
    }
  }

  /// For any blocks, anywhere. Rows that are absent get 0.
  void gather(const T* x, Index first_column, const Presence& presence, T* operands) const {
#pragma GCC unroll 1
    for (int row = 0; row < tile_rows; ++row) {
      operands[row] = presence.has(row) ? x[first_column + starts_[row]] : T{};
    }
  }

private:
  PackWords lanes_[tile_rows / pack_size<T>];  // Places in a window, or negative for later rows.
  int starts_[tile_rows + 1];
  int within_ = -1;
};

/// Multiplies an IndexBDIA matrix, all of whose segments are stored. They are many, so a tile is
/// summed in the first-level cache, which lets its values be read in address order.
template <class M, class T>
class BlockTiles {
public:
  explicit BlockTiles(int block) : how_(spread_for<T>(block)) {}

  /// Gives a strip of A x. A tile's strips must be asked for in order.
  void operator()(const DiagonalView<M>& a, const Tile& tile, const Tile& ahead, Index first_row,
                  const T* x, Strip<T>& sums) {
    const Index strip = first_row % tile_rows / strip_rows<T>;
    if (strip == 0) multiply_tile(a, tile, ahead, first_row, x);
#pragma GCC unroll 8
    for (int p = 0; p < packs_per_strip; ++p)
      sums[p] = std::exchange(sums_[strip * packs_per_strip + p], Pack<T>{});
  }

private:
  static constexpr int strips = tile_rows / strip_rows<T>;
  static constexpr int segments_ahead = prefetch_bytes / (tile_rows * sizeof(M));
  static constexpr int group = 4;
  static constexpr int remembered = 16;

  /// The values of the kth segment in address order, going on into the next tile.
  static const M* values_of(const DiagonalView<M>& a, const Tile& tile, const Tile& ahead, int k) {
    const auto within = [&](const Tile& t, int place) {
      return a.stream(t, a.segments[t.first_segment + t.stored - 1 - place].stream);
    };
    if (k < tile.stored) return within(tile, k);
    return ahead.stored == 0 ? a.values : within(ahead, (k - tile.stored) % ahead.stored);
  }

  void multiply_tile(const DiagonalView<M> a, const Tile tile, const Tile ahead, Index first_row,
                     const T* x) {
    const Index first_block = block_start(first_row, a.block);
    const TileBlocks<T>& blocks = blocks_from(static_cast<int>(first_row - first_block), a.block);
    const Index last_safe_column = how_ == Spread::gather ? -1 : a.cols - blocks.span();

    const Segment* last = a.segments + tile.first_segment + tile.stored;
    const auto segment = [&](int k) -> const Segment& { return last[-1 - k]; };
    const auto column = [&](int k) { return first_block + segment(k).offset; };
    const auto is_inside = [&](int k) { return column(k) >= 0 && column(k) <= last_safe_column; };
    const auto starts_full_group = [&](int k) {
      if (k + group > tile.stored || !is_inside(k) || !is_inside(k + group - 1)) return false;
      Word everywhere = ~Word{0};
      for (int g = 0; g < group; ++g) {
        for (const Word word : segment(k + g).presence.words) everywhere &= word;
      }
      return everywhere == ~Word{0};
    };

    for (int k = 0; k < tile.stored;) {
      const M* later = values_of(a, tile, ahead, k + segments_ahead);
      if (starts_full_group(k)) {
        const M* values[group];
        const T* operands[group];
        for (int g = 0; g < group; ++g, ++k) {
          values[g] = a.stream(tile, segment(k).stream);
          operands[g] = x + column(k);
        }
        with_spread([&]<Spread How>() { add_group<How>(blocks, values, operands, later); });
        continue;
      }
      const M* values = a.stream(tile, segment(k).stream);
      const Presence& presence = segment(k).presence;
      if (is_inside(k)) {
        with_spread([&, from = x + column(k)]<Spread How>() {
          add(presence, values, later,
              [&blocks, from](Index p) { return blocks.template spread<How>(from, p); });
        });
      } else {
        alignas(pack_bytes) T operands[tile_rows];
        blocks.gather(x, column(k), presence, operands);
        add(presence, values, later, [&](Index p) { return load(operands + p * pack_size<T>); });
      }
      ++k;
    }
  }

  template <class Body>
  void with_spread(const Body& body) const {
    if (pack_size<T> > 1 && how_ == Spread::two) {
      body.template operator()<Spread::two>();
    } else if (pack_size<T> > 2 && how_ == Spread::window) {
      body.template operator()<Spread::window>();
    } else {
      body.template operator()<Spread::one>();
    }
  }

  /// Full segments, which share the work of finding a pack's blocks and of keeping its sum.
  template <Spread How>
  void add_group(const TileBlocks<T>& blocks, const M* const (&values)[group],
                 const T* const (&operands)[group], const M* later) {
#pragma GCC unroll 2
    for (Index p = 0; p < tile_rows / pack_size<T>; ++p) {
      prefetch<group * pack_size<T> * sizeof(M)>(later, p * group * pack_size<T> * sizeof(M));
      Pack<T> sum = sums_[p];
#pragma GCC unroll 8
      for (int g = 0; g < group; ++g) {
        sum = Factors<M>::template from<T>(values[g] + p * pack_size<T>)
                  .multiply_add(blocks.template spread<How>(operands[g], p), sum);
      }
      sums_[p] = sum;
    }
  }

  template <class Operands>
  void add(const Presence& presence, const M* values, const M* later, const Operands operands) {
#pragma GCC unroll 1
    for (Index strip = 0; strip < strips; ++strip) {
      prefetch<strip_rows<T> * sizeof(M)>(later + strip * strip_rows<T>, 0);
      const std::uint64_t present =
          strip_presence<T>(presence, static_cast<int>(strip) * strip_rows<T>);
      Pack<T>* sums = sums_ + strip * packs_per_strip;
      const auto added = [&](int p) {
        const Index pack = strip * packs_per_strip + p;
        return Factors<M>::template from<T>(values + pack * pack_size<T>)
            .multiply_add(operands(pack), sums[p]);
      };
      if (present == full_strip<T>) [[likely]] {
        Strip<T> all;  // With the stores last, operands that two packs share are loaded once.
#pragma GCC unroll 8
        for (int p = 0; p < packs_per_strip; ++p) all[p] = added(p);
#pragma GCC unroll 8
        for (int p = 0; p < packs_per_strip; ++p) sums[p] = all[p];
      } else if (present != 0) {
#pragma GCC unroll 2
        for (int p = 0; p < packs_per_strip; ++p) {
          sums[p] = lane_masks<T>.select(present >> (p * pack_size<T>), added(p), sums[p]);
        }
      }
    }
  }

  /// Tiles start at few places in a block, and working one out costs as much as several segments.
  const TileBlocks<T>& blocks_from(int within, int block) {
    TileBlocks<T>& known = known_[within % remembered];
    if (known.within() != within) known = {within, block};
    return known;
  }

  Spread how_;
  Pack<T> sums_[strips * packs_per_strip] = {};
  TileBlocks<T> known_[remembered];
};

}  // namespace slant::kernels::cpu
