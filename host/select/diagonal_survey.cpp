#include "select/diagonal_survey.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "select/offset_numbers.hpp"

namespace slant::detail {
namespace {

using kernels::Key;
using kernels::mix;
using Stretch = Sample::Stretch;

/// Of one diagonal. No count exceeds the rows.
struct Tally {
  Key fingerprint = 0;
  int entries = 0;
  int slots = 0;
  int crossings = 0;
  bool constant = true;
};

void add(DiagonalLoad& total, const Tally& tally) {
  total.entries += tally.entries;
  total.slots += tally.slots;
  total.crossings += tally.crossings;
  // One entry says nothing of the rest of its diagonal.
  if (!tally.constant || tally.entries == 1) total.stored_slots += tally.slots;
}

/// Whether a diagonal has entries in 60% of the sample's rows in which it lies inside the matrix.
class IsTrueDiagonal {
public:
  IsTrueDiagonal(const Sample& sample, Index cols) : tiles_(sample.tiles()), cols_(cols) {}

  bool operator()(Index offset, Index entries) const {
    const auto fills = [&](Index rows) { return ratio(entries, rows) >= 0.6; };
    // The outer tiles settle nearly all of a scattered matrix's diagonals, with no search.
    const Index outer = std::max(inside(tiles_.front(), offset), inside(tiles_.back(), offset));
    return (outer == 0 || fills(outer)) && fills(above(cols_ - offset) - above(-offset));
  }

private:
  Index inside(const Sample::Tile& tile, Index offset) const {
    const Index end = std::min(tile.first_row + tile.height, cols_ - offset);
    return std::max<Index>(end - std::max(tile.first_row, -offset), 0);
  }

  Index above(Index row) const {
    const auto next = std::ranges::lower_bound(tiles_, row, {}, &Sample::Tile::first_row);
    if (next == tiles_.begin()) return 0;
    const Sample::Tile& last = next[-1];
    return (next - tiles_.begin() - 1) * kernels::tile_rows +
           std::min(last.height, row - last.first_row);
  }

  const std::vector<Sample::Tile>& tiles_;
  Index cols_;
};

/// An even spread of a sample's tiles, and few where no block size could give a usable format.
std::vector<Sample::Tile> part_for_blocks(const Sample& sample, int most) {
  constexpr Index enough_entries = Index{1} << 15;
  constexpr Index enough_tiles = 8;
  constexpr Index enough_when_hopeless = Index{1} << 11;
  const Index tiles = std::ssize(sample.tiles());
  Index slots = 0;
  for (const Sample::Tile& tile : sample.tiles()) slots += tile.height * std::ssize(tile.stretches);
  // Blocks merge no more diagonals than they have rows.
  const bool is_hopeless = slots > max_slots_per_entry * most * sample.entries();
  const Index step = std::max<Index>(
      is_hopeless ? std::min(sample.entries() / enough_when_hopeless, tiles)
                  : std::min(sample.entries() / enough_entries, tiles / enough_tiles),
      1);
  std::vector<Sample::Tile> part;
  for (Index k = step / 2; k < tiles; k += step) part.push_back(sample.tiles()[k]);
  return part;
}

}  // namespace

DiagonalSurvey survey_diagonals(const Sample& sample, Index cols, const MatrixOptions& options) {
  const std::vector<int>& offsets = sample.offsets();
  std::vector<Tally> tallies(offsets.size());
  std::vector<Key> shapes;
  for (const Sample::Tile& tile : sample.tiles()) {
    Key shape = 0;
    for (const Stretch& stretch : tile.stretches) {
      Tally& tally = tallies[stretch.diagonal];
      if (tally.crossings++ == 0) {
        tally.fingerprint = stretch.fingerprint;
        tally.constant =
            options.find_constant_diagonals &&
            std::ranges::count(options.varying_diagonals, offsets[stretch.diagonal]) == 0;
      }
      tally.constant =
          tally.constant && !stretch.varies && tally.fingerprint == stretch.fingerprint;
      tally.entries += stretch.entries;
      tally.slots += static_cast<int>(tile.height);
      shape += mix(mix(mix(stretch.diagonal + 1) + stretch.rows.low) + stretch.rows.high);
    }
    shapes.push_back(shape);
  }

  DiagonalSurvey survey;
  survey.seen = std::ssize(offsets);
  const IsTrueDiagonal is_true_diagonal(sample, cols);
  const bool has_one_tile = sample.matrix_rows() <= kernels::tile_rows;
  Index repeated = 0;
  Index constant = 0;
  for (std::size_t number = 0; number < offsets.size(); ++number) {
    const Tally& tally = tallies[number];
    add(survey.all, tally);
    if (tally.entries > 1) {
      ++repeated;
      constant += tally.constant ? 1 : 0;
      if (!tally.constant) survey.varying_offsets.push_back(offsets[number]);
    }
    // An entry in the remainder costs about four slots. A constant diagonal has none to pay for.
    const Index slots_per_entry = tally.constant && tally.entries > 8 ? 16 : 4;
    // A diagonal takes a whole tile for a short last one too, as a dense last row's would.
    const Index slots = has_one_tile ? tally.slots : std::max(tally.slots, kernels::tile_rows);
    if (slots <= slots_per_entry * tally.entries) {
      add(survey.kept, tally);
      survey.kept_offsets.push_back(offsets[number]);
    }
    if (is_true_diagonal(offsets[number], tally.entries)) ++survey.true_diagonals;
  }
  std::ranges::sort(survey.kept_offsets);
  std::ranges::sort(shapes);
  const Index distinct_shapes = std::unique(shapes.begin(), shapes.end()) - shapes.begin();
  survey.new_shape_share = ratio(distinct_shapes, std::ssize(shapes));
  survey.constant_share = ratio(constant, repeated);
  return survey;
}

BlockSurvey survey_blocks(const Sample& sample, int least, int most) {
  const std::vector<Sample::Tile> part = part_for_blocks(sample, most);
  Index entries = 0;
  Index stretches = 0;
  for (const Sample::Tile& tile : part) {
    entries += tile.entries;
    stretches += std::ssize(tile.stretches);
  }

  BlockSurvey best{.size = least, .fill = 0};
  for (Index size = least; size <= most; ++size) {
    const auto block = static_cast<int>(size);
    // By row: it, and the later ones that have its place in their blocks.
    std::array<RowSet, kernels::tile_rows> repeats;
    for (int row = kernels::tile_rows - 1; row >= 0; --row) {
      repeats[row] =
          RowSet::only(row) | (row + size < kernels::tile_rows ? repeats[row + size] : RowSet{});
    }
    const Index most_diagonals =
        std::min(entries, std::min(stretches, std::ssize(sample.offsets())) * size);
    OffsetNumbers numbers(most_diagonals);
    std::vector<const Sample::Tile*> last_tiles(most_diagonals);
    Index slots = 0;
    Index crossings = 0;
    for (const Sample::Tile& tile : part) {
      for (const Stretch& stretch : tile.stretches) {
        for (RowSet rows = stretch.rows; !rows.empty(); rows = rows & ~repeats[rows.first()]) {
          const int in_block = static_cast<int>(tile.first_row + rows.first()) % block;
          const int number = numbers(sample.offsets()[stretch.diagonal] + in_block);
          if (std::exchange(last_tiles[number], &tile) == &tile) continue;
          slots += tile.height;
          ++crossings;
        }
      }
      if (ratio(entries, slots) < best.fill) break;
    }
    const double fill = ratio(entries, slots);
    if (fill > best.fill) best = {block, fill, numbers.count(), ratio(slots, crossings)};
  }
  return best;
}

double power_law_exponent(const Sample& sample) {
  std::array<double, 32> densities{};  // Bin k has the lengths from 2^k, and is as wide.
  for (const Sample::Tile& tile : sample.tiles()) {
    std::array<RowSet, 32> digits;  // The rows whose length has each binary digit.
    for (const Stretch& stretch : tile.stretches) {
      RowSet carry = stretch.rows;
      for (RowSet* digit = digits.data(); !carry.empty(); ++digit) {
        *digit = *digit ^ carry;
        carry = carry & ~*digit;
      }
    }
    RowSet longer;
    for (int bin = 31; bin >= 0; --bin) {
      if (digits[bin].empty()) continue;
      densities[bin] += std::ldexp((digits[bin] & ~longer).count(), -bin);
      longer = longer | digits[bin];
    }
  }

  double n = 0, x = 0, y = 0, xx = 0, xy = 0;
  for (Index bin = std::ranges::max_element(densities) - densities.begin();
       bin < std::ssize(densities); ++bin) {
    if (densities[bin] == 0) continue;
    const auto log_length = static_cast<double>(bin);
    const double log_density = std::log2(densities[bin]);
    n += 1;
    x += log_length;
    y += log_density;
    xx += log_length * log_length;
    xy += log_length * log_density;
  }
  return n < 3 ? 0 : (x * y - n * xy) / (n * xx - x * x);
}

}  // namespace slant::detail
