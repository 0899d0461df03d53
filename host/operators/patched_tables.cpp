#include "operators/patched_tables.hpp"

#include <bit>
#include <map>

namespace slant::detail {
namespace {

using kernels::Segment;
using kernels::tile_rows;

/// More would take longer than the masks that they save.
constexpr int most_patches = 4;

enum class Fate : char { kept, filled, dropped };

int rows_present(const Segment& segment) {
  int count = 0;
  for (const kernels::Word word : segment.presence.words) count += std::popcount(word);
  return count;
}

Fate fate_of(const Segment& segment, Index first_row, Index rows) {
  const Index first_column = first_row + segment.offset;
  const bool is_inside = first_column >= 0 && std::max(first_column, first_row) + tile_rows <= rows;
  const int present = rows_present(segment);
  if (is_inside && present >= tile_rows - most_patches) return Fate::filled;
  return present <= most_patches ? Fate::dropped : Fate::kept;
}

void add_patches(const Segment& segment, Fate fate, Index first_row,
                 std::vector<kernels::Patch>& patches) {
  for (int word = 0; word < kernels::presence_words && fate != Fate::kept; ++word) {
    const kernels::Word present = segment.presence.words[word];
    for (kernels::Word odd = fate == Fate::filled ? ~present : present; odd != 0; odd &= odd - 1) {
      const int row = static_cast<int>(first_row) + 32 * word + std::countr_zero(odd);
      patches.push_back(
          {row, row + segment.offset, segment.diagonal, fate == Fate::filled ? -1.0F : 1.0F});
    }
  }
}

}  // namespace

PatchedTables::PatchedTables(const Device& cpu, Index rows, const kernels::Tile* whole_tiles,
                             const Segment* whole_segments)
    : PatchedTables(cpu) {
  std::vector<kernels::Tile> new_tiles(whole_tiles,
                                       whole_tiles + kernels::ceil_div(rows, tile_rows));
  std::vector<Segment> new_segments;
  std::vector<kernels::Patch> new_patches;
  std::vector<Index> firsts{0};
  std::map<std::tuple<kernels::Word, int, std::vector<Fate>>, kernels::Word> lists;
  for (Index first_row = 0; kernels::Tile& tile : new_tiles) {
    const Segment* own = whole_segments + tile.first_segment;
    const std::span gapped(own + tile.stored + tile.full, tile.gapped);
    std::vector<Fate> fates;
    for (const Segment& segment : gapped) {
      add_patches(segment, fates.emplace_back(fate_of(segment, first_row, rows)), first_row,
                  new_patches);
    }
    const auto [list, is_new] =
        lists.try_emplace({tile.first_segment, tile.segments(), fates}, new_segments.size());
    if (is_new) {
      new_segments.insert(new_segments.end(), own, gapped.data());
      for (const Fate group : {Fate::filled, Fate::kept}) {
        for (int k = 0; k < tile.gapped; ++k) {
          if (fates[k] == group) new_segments.push_back(gapped[k]);
        }
      }
    }
    tile.first_segment = list->second;
    tile.full += static_cast<int>(std::ranges::count(fates, Fate::filled));
    tile.gapped = static_cast<int>(std::ranges::count(fates, Fate::kept));
    firsts.push_back(std::ssize(new_patches));
    first_row += tile_rows;
  }
  tiles = Array<kernels::Tile>(cpu, new_tiles);
  segments = Array<Segment>(cpu, new_segments);
  patches = Array<kernels::Patch>(cpu, new_patches);
  first_patches = Array<Index>(cpu, firsts);
}

}  // namespace slant::detail
