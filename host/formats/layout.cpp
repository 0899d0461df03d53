#include "formats/layout.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <unordered_map>
#include <utility>

#include "core/launch.hpp"
#include "slant/error.hpp"

namespace slant::detail {
namespace {

using kernels::Tile;
using kernels::tile_rows;
using kernels::Word;

constexpr Index sector_bytes = 32;
constexpr Index tiles_worth_skewing = 32;

Index occupied_sectors(const Crossing& crossing, Index value_bytes) {
  const Index rows_per_sector = sector_bytes / value_bytes;
  const Word sector_starts = ~Word{0} / ((Word{1} << rows_per_sector) - 1);
  Index count = 0;
  for (Word bits : crossing.presence) {
    for (Index shift = 1; shift < rows_per_sector; shift *= 2) bits |= bits >> shift;
    count += std::popcount(bits & sector_starts);
  }
  return count;
}

/// How a device likes a piece's streams to lie.
struct Spacing {
  Index skew;              ///< Values between one stream's end and the next's start.
  Index max_long_streams;  ///< A piece with more has them interleaved, tile by tile.
};

/// A CPU follows only a few streams at full speed, and they spread over its cache sets if they
/// start an odd number of lines apart. A GPU hashes its addresses, and wants its streams aligned.
Spacing spacing_for(DeviceKind device, Index value_bytes) {
  if (device == DeviceKind::cpu) return {Index{5} * 64 / value_bytes, 4};
  return {0, std::numeric_limits<Index>::max()};
}

/// For each shape, the first that has the same diagonals.
std::vector<Index> first_with_same_diagonals(const TilePattern& pattern) {
  std::vector<Index> firsts(pattern.shapes());
  std::unordered_map<kernels::Key, Index> by_hash;
  for (Index shape = 0; shape < pattern.shapes(); ++shape) {
    const std::span<const Crossing> own = pattern.crossings(shape);
    kernels::Key hash = 0;
    for (const Crossing& crossing : own) hash = kernels::mix(hash + crossing.diagonal + 1);
    const Index first = by_hash.try_emplace(hash, shape).first->second;
    // Two sets of diagonals with one hash only make more pieces.
    const bool same = std::ranges::equal(own, pattern.crossings(first), {}, &Crossing::diagonal,
                                         &Crossing::diagonal);
    firsts[shape] = same ? first : shape;
  }
  return firsts;
}

class Planner {
public:
  Planner(const TilePattern& pattern, Format format, const std::vector<bool>& stored,
          Index value_bytes)
      : pattern_(pattern),
        format_(format == Format::indexbdia ? Format::brcsd1 : format),
        stored_(stored),
        value_bytes_(value_bytes),
        stored_below_(stored.size() + 1),
        shapes_(pattern.shapes()) {
    if (format_ == Format::brcsd2) families_ = first_with_same_diagonals(pattern);
    for (std::size_t d = 0; d < stored.size(); ++d) {
      stored_below_[d + 1] = stored_below_[d] + (stored[d] ? 1 : 0);
    }
  }

  Layout plan(Spacing spacing) && {
    layout_.tile_kinds.resize(pattern_.tiles());
    for (Index first = 0, last = 0; first < pattern_.tiles(); first = last) {
      last = end_of_piece(first);
      add_piece(first, last, spacing);
    }
    layout_.streamed_bytes += pattern_.tiles() * Index{sizeof(Tile)} +
                              std::ssize(layout_.segments) * Index{sizeof(kernels::Segment)};
    return std::move(layout_);
  }

private:
  /// The segments of one shape, as last written. Their streams count from `first_stream`.
  struct SegmentList {
    Index first_stream = -1;
    Tile tile{};
    Index sectors = 0;
  };

  /// What the last tile of a shape had.
  struct LastUse {
    SegmentList list;
    Index first_diagonal = -1;
    Index piece = -1;  ///< By its first tile.
    int kind = -1;
  };

  Index end_of_piece(Index first) const {
    Index last = pattern_.tiles();
    if (format_ == Format::dia) return last;
    Index next = first + 1;
    if (format_ == Format::brcsd1) {
      // Both ends of the range of diagonals only fall, so a range never comes back.
      const auto inside = pattern_.diagonals_inside(first);
      while (next < last) {
        const Index middle = (next + last) / 2;
        if (pattern_.diagonals_inside(middle) == inside) {
          next = middle + 1;
        } else {
          last = middle;
        }
      }
      return last;
    }
    const Index family = families_[pattern_.shape_of(first)];
    while (next < last && families_[pattern_.shape_of(next)] == family) ++next;
    return next;
  }

  /// A piece's streams, as a range of the stored diagonals; for BRCSD-II, of its own.
  std::pair<Index, Index> streams_of(Index tile) const {
    if (format_ == Format::dia) return {0, stored_below_.back()};
    if (format_ == Format::brcsd1) {
      const auto [first, last] = pattern_.diagonals_inside(tile);
      return {stored_below_[first], stored_below_[last]};
    }
    const Index shape = pattern_.shape_of(tile);
    if (const SegmentList& list = shapes_[shape].list; list.first_stream == 0)
      return {0, list.tile.stored};
    return {0, std::ranges::count_if(pattern_.crossings(shape),
                                     [&](const Crossing& c) { return stored_[c.diagonal]; })};
  }

  void add_piece(Index first, Index last, Spacing spacing) {
    const std::pair<Index, Index> range = streams_of(first);
    const Index first_stream = range.first;
    const Index streams = range.second - first_stream;
    const bool interleaved = streams > spacing.max_long_streams;
    const bool skewed = !interleaved && streams > 1 && last - first >= tiles_worth_skewing;
    const Index length = (last - first) * tile_rows + (skewed ? spacing.skew : 0);
    // Kernels form a tile's address even if it has no stream, so that must not leave the array.
    // A run of pieces that have one tile each is interleaved too.
    const Index streams_passed = interleaved || streams == 0 || last - first == 1 ? streams : 1;
    const Index first_diagonal =
        format_ == Format::brcsd1 ? pattern_.diagonals_inside(first).first : 0;
    const Index step = tile_rows * streams_passed;
    const Index origin = layout_.values - first * step;
    const auto stride = static_cast<Word>(interleaved ? tile_rows : length);
    const auto enter_piece = [&](Index shape, LastUse& use) {
      use.piece = first;
      // With every diagonal stored, `first_stream` is that one.
      if (std::exchange(use.first_diagonal, first_diagonal) != first_diagonal)
        layout_.most_segments += std::ssize(pattern_.crossings(shape));
      if (use.list.first_stream != first_stream) {
        use.list = write_segments(pattern_.crossings(shape), first_stream);
      } else if (const kernels::TileKind& kind = layout_.kinds[use.kind];
                 kind.at_zero.first_value == origin && kind.at_zero.stride == stride &&
                 kind.step == step) {
        return;
      }
      use.kind = static_cast<int>(layout_.kinds.size());
      Tile& tile = layout_.kinds.emplace_back(kernels::TileKind{use.list.tile, step}).at_zero;
      tile.first_value = origin;
      tile.stride = stride;
    };
    Index sectors = 0;
    for (Index number = first; number < last; ++number) {
      const Index shape = pattern_.shape_of(number);
      LastUse& use = shapes_[shape];
      if (use.piece != first) enter_piece(shape, use);
      layout_.tile_kinds[number] = use.kind;
      sectors += use.list.sectors;
    }
    layout_.streamed_bytes += sectors * sector_bytes;
    layout_.values += streams * length;
  }

  enum Group { stored_group, full_group, gapped_group };

  Group group_of(const Crossing& crossing) const {
    if (stored_[crossing.diagonal]) return stored_group;
    return std::ranges::count(crossing.presence, ~Word{0}) == kernels::presence_words
               ? full_group
               : gapped_group;
  }

  SegmentList write_segments(std::span<const Crossing> shape, Index first_stream) {
    const std::size_t first = layout_.segments.size();
    if (first + shape.size() > std::numeric_limits<Word>::max()) {
      throw OutOfMemory(
          "this matrix is too scattered for a diagonal format: its tables alone need over 128 GiB");
    }
    int counts[3] = {};
    for (const Crossing& crossing : shape) ++counts[group_of(crossing)];
    SegmentList list{.first_stream = first_stream,
                     .tile = {0, 0, -1, static_cast<Word>(first), counts[0], counts[1], counts[2]}};

    layout_.segments.resize(first + shape.size());
    kernels::Segment* segments = layout_.segments.data() + first;
    int ends[3] = {counts[0], counts[0] + counts[1], list.tile.segments()};
    for (std::size_t k = 0, stored_so_far = 0; k < shape.size(); ++k) {
      const Crossing& crossing = shape[k];
      segments[k].by_offset = --ends[group_of(crossing)];
      kernels::Segment& segment = segments[segments[k].by_offset];
      segment.presence = std::bit_cast<kernels::Presence>(crossing.presence);
      segment.offset = pattern_.offsets()[crossing.diagonal];
      segment.diagonal = crossing.diagonal;
      if (!stored_[crossing.diagonal]) continue;
      segment.stream = format_ == Format::brcsd2 ? stored_so_far++
                                                 : stored_below_[crossing.diagonal] - first_stream;
      if (segment.offset == 0 && pattern_.block() == 1)
        list.tile.main_stream = static_cast<int>(segment.stream);
      list.sectors += occupied_sectors(crossing, value_bytes_);
    }
    return list;
  }

  const TilePattern& pattern_;
  Format format_;  // IndexBDIA is cut into pieces as BRCSD-I is.
  const std::vector<bool>& stored_;
  Index value_bytes_;
  std::vector<Index> stored_below_;
  std::vector<LastUse> shapes_;
  std::vector<Index> families_;  // By shape. BRCSD-II cuts where it changes.
  Layout layout_;
};

}  // namespace

std::vector<Tile> Layout::tiles() const {
  std::vector<Tile> all(tile_kinds.size());
  for (Index number = 0; number < std::ssize(all); ++number) all[number] = tile(number);
  return all;
}

Array<Tile> Layout::tiles_on(const Device& device) const {
  constexpr Index tiles_worth_a_launch = 512;
  if (std::ssize(tile_kinds) < tiles_worth_a_launch) return {device, tiles()};
  const Array<kernels::TileKind> kinds_there(device, kinds);
  const Array<int> numbers(device, tile_kinds);
  Array<Tile> all(device, numbers.size());
  launch(device, kernels::WriteTiles{all.size(), kinds_there.data(), numbers.data(), all.data()});
  return all;
}

Layout lay_out(const TilePattern& pattern, Format format, const std::vector<bool>& stored,
               Index value_bytes, DeviceKind device) {
  return Planner(pattern, format, stored, value_bytes).plan(spacing_for(device, value_bytes));
}

Index most_values(Index tiles, Index streams, Index value_bytes, DeviceKind device) {
  const Spacing spacing = spacing_for(device, value_bytes);
  const Index skews = tiles / tiles_worth_skewing * spacing.skew * spacing.max_long_streams;
  return streams * tile_rows + skews;
}

}  // namespace slant::detail
