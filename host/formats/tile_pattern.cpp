#include "formats/tile_pattern.hpp"

#include <algorithm>
#include <bit>
#include <string_view>
#include <unordered_map>

#include "core/launch.hpp"

namespace slant::detail {
namespace {

using kernels::Presence;
using kernels::tile_rows;
using kernels::Word;

/// What `MarkPresence` found, brought to the host.
class PresenceTables {
public:
  PresenceTables(const Device& device, const CsrInput& csr, int block,
                 const std::vector<int>& diagonals)
      : diagonals_(std::ssize(diagonals)) {
    const Index rows = csr.pattern().rows;
    const Index direct_slots = kernels::ceil_div(rows, tile_rows) * diagonals_;
    const bool hashed = direct_slots > 2 * csr.entries();
    const Array<Presence> presence(device, hashed ? 2 * csr.entries() : direct_slots);
    const Array<Word> keys(device, hashed ? presence.size() : 0);
    const Array<int> offsets(device, diagonals);

    launch(device, kernels::Fill<Word>{presence.size() * kernels::presence_words, 0,
                                       reinterpret_cast<Word*>(presence.data())});
    launch(device, kernels::Fill<Word>{keys.size(), 0, keys.data()});
    launch(device, kernels::MarkPresence{rows, csr.pattern(), block, offsets.data(), diagonals_,
                                         presence.data(), keys.data()});
    presence_ = presence.to_host();
    if (hashed) {
      keys_ = keys.to_host();
      first_entries_ = csr.sample_offsets(tile_rows).to_host();
    }
  }

  void read(Index tile, std::vector<Crossing>& crossings) const {
    const bool hashed = !keys_.empty();
    const Index first = hashed ? 2 * first_entries_[tile] : tile * diagonals_;
    const Index last = hashed ? 2 * first_entries_[tile + 1] : first + diagonals_;
    crossings.clear();
    for (Index slot = first; slot < last; ++slot) {
      const auto& words = presence_[slot].words;
      if ((words[0] | words[1] | words[2] | words[3]) == 0) continue;
      crossings.push_back(
          {hashed ? keys_[slot] - 1 : static_cast<Word>(slot - first), std::to_array(words)});
    }
    if (hashed) std::ranges::sort(crossings, {}, &Crossing::diagonal);
  }

private:
  Index diagonals_;
  std::vector<Presence> presence_;
  std::vector<Word> keys_;
  std::vector<Index> first_entries_;
};

std::size_t hash_of(std::span<const Crossing> crossings) {
  static_assert(std::has_unique_object_representations_v<Crossing>);
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(crossings.data()), crossings.size_bytes()});
}

Index entries_in(const Crossing& crossing) {
  Index count = 0;
  for (const Word word : crossing.presence) count += std::popcount(word);
  return count;
}

int first_row_in(const Crossing& crossing) {
  int word = 0;
  while (crossing.presence[word] == 0) ++word;
  return word * 32 + std::countr_zero(crossing.presence[word]);
}

}  // namespace

TilePattern::TilePattern(const Device& device, const CsrInput& csr, int block)
    : rows_(csr.pattern().rows),
      cols_(csr.pattern().cols),
      block_(block),
      offsets_(csr.diagonals_of_blocks(block)),
      tile_shapes_(kernels::ceil_div(rows_, tile_rows)) {
  const PresenceTables tables(device, csr, block, offsets_);
  std::unordered_map<std::size_t, std::int32_t> shape_by_hash;
  std::vector<Crossing> shape;
  for (Index tile = 0; tile < tiles(); ++tile) {
    tables.read(tile, shape);
    const auto [known, is_new] = shape_by_hash.try_emplace(hash_of(shape));
    // Two shapes with one hash only lose their sharing.
    if (is_new || !std::ranges::equal(shape, crossings(known->second))) {
      known->second = static_cast<std::int32_t>(shapes());
      crossings_.insert(crossings_.end(), shape.begin(), shape.end());
      shape_starts_.push_back(std::ssize(crossings_));
    }
    tile_shapes_[tile] = known->second;
  }
}

Index TilePattern::find_diagonal(Index offset) const {
  const auto found = std::ranges::lower_bound(offsets_, offset);
  return found != offsets_.end() && *found == offset ? found - offsets_.begin() : -1;
}

std::pair<Index, Index> TilePattern::diagonals_inside(Index tile) const {
  const Index first_row = tile * tile_rows;
  const auto rank = [&](Index offset) {
    return std::ranges::lower_bound(offsets_, offset) - offsets_.begin();
  };
  return {rank(1 - (first_row + height(tile))),
          rank(cols_ - kernels::block_start(first_row, block_))};
}

Index TilePattern::height(Index tile) const {
  return std::min<Index>(tile_rows, rows_ - tile * tile_rows);
}

std::span<const Crossing> TilePattern::crossings(Index shape) const {
  return {crossings_.data() + shape_starts_[shape], crossings_.data() + shape_starts_[shape + 1]};
}

template <class Measure>
std::vector<Index> TilePattern::by_shape(Measure measure) const {
  std::vector<Index> sums(shapes());
  for (Index shape = 0; shape < shapes(); ++shape) {
    for (const Crossing& crossing : crossings(shape)) sums[shape] += measure(crossing);
  }
  return sums;
}

std::vector<Index> TilePattern::first_entries() const {
  const std::vector<Index> entries = by_shape(entries_in);
  std::vector<Index> firsts(tiles() + 1);
  for (Index tile = 0; tile < tiles(); ++tile) {
    firsts[tile + 1] = firsts[tile] + entries[shape_of(tile)];
  }
  return firsts;
}

std::vector<int> TilePattern::first_rows() const {
  std::vector<int> rows(diagonals(), -1);
  for (Index tile = 0, unseen_shape = 0; tile < tiles(); ++tile) {
    if (shape_of(tile) != unseen_shape) continue;
    for (const Crossing& crossing : crossings(unseen_shape++)) {
      int& row = rows[crossing.diagonal];
      if (row < 0) row = static_cast<int>(tile * tile_rows) + first_row_in(crossing);
    }
  }
  return rows;
}

}  // namespace slant::detail
