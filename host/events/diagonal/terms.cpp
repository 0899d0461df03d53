#include "events/diagonal/terms.hpp"

#include <algorithm>
#include <bit>
#include <string_view>
#include <unordered_map>

namespace slant::detail {
namespace {

using kernels::DiagonalTerm;
using kernels::RowSet;

/// Takes terms whose `result` is still an offset, and keeps their order within each diagonal.
ResultTerms numbered(ResultTerms terms) {
  std::ranges::stable_sort(terms.list, {}, &DiagonalTerm::result);
  for (DiagonalTerm& term : terms.list) {
    if (terms.offsets.empty() || terms.offsets.back() != term.result)
      terms.offsets.push_back(term.result);
    term.result = static_cast<int>(terms.offsets.size()) - 1;
  }
  return terms;
}

std::span<const std::int32_t> shapes_by_tile(const TilePattern* pattern) {
  return pattern != nullptr ? pattern->tile_shapes() : std::span<const std::int32_t>();
}

}  // namespace

ResultTerms ResultTerms::of_sum(const TilePattern& a, const TilePattern* b) {
  ResultTerms terms{a.rows(), a.cols(), &a, b};
  for (int d = 0; d < a.diagonals(); ++d) terms.list.push_back({a.offsets()[d], d, -1, 0});
  for (int d = 0; b != nullptr && d < b->diagonals(); ++d)
    terms.list.push_back({b->offsets()[d], -1, d, 0});
  return numbered(std::move(terms));
}

ResultTerms ResultTerms::of_product(const TilePattern& a, const TilePattern& b) {
  ResultTerms terms{a.rows(), b.cols(), &a, &b};
  for (int left = 0; left < a.diagonals(); ++left) {
    for (int right = 0; right < b.diagonals(); ++right) {
      const Index offset = Index{a.offsets()[left]} + b.offsets()[right];
      if (offset <= -terms.rows || offset >= terms.cols) continue;
      terms.list.push_back({static_cast<int>(offset), left, right, a.offsets()[left]});
    }
  }
  return numbered(std::move(terms));
}

ResultTerms ResultTerms::of_transpose(const TilePattern& b) {
  ResultTerms terms{b.cols(), b.rows(), nullptr, &b};
  for (int d = 0; d < b.diagonals(); ++d)
    terms.list.push_back({-b.offsets()[d], -1, d, -b.offsets()[d]});
  return numbered(std::move(terms));
}

TileKinds::RowTable::RowTable(const TilePattern* pattern)
    : width_(pattern != nullptr ? pattern->diagonals() + 1 : 1),
      rows_((pattern != nullptr ? pattern->shapes() + 1 : 1) * width_) {
  for (Index first = 0; first < std::ssize(rows_); first += width_) rows_[first] = {~0ULL, ~0ULL};
  for (Index shape = 0; pattern != nullptr && shape < pattern->shapes(); ++shape) {
    for (const Crossing& crossing : pattern->crossings(shape))
      rows_[(shape + 1) * width_ + 1 + crossing.diagonal] = RowSet::of(crossing.presence.data());
  }
}

TileKinds::TileKinds(const ResultTerms& terms) : terms_(terms), a_(terms.a), b_(terms.b) {
  for (const DiagonalTerm& term : terms.list) {
    reach_.push_back(term.tiles_on());
    if (term.skip() > 0) reach_.push_back(term.tiles_on() + 1);
  }
  std::ranges::sort(reach_);
  reach_.erase(std::unique(reach_.begin(), reach_.end()), reach_.end());
  for (const DiagonalTerm& term : terms.list) {
    places_.push_back(
        static_cast<int>(std::ranges::lower_bound(reach_, term.tiles_on()) - reach_.begin()));
  }
  sort_tiles();
}

void TileKinds::sort_tiles() {
  const std::span<const std::int32_t> a = shapes_by_tile(terms_.a);
  const std::span<const std::int32_t> b = shapes_by_tile(terms_.b);
  const auto shape = [](std::span<const std::int32_t> shapes, Index tile) {
    return static_cast<std::size_t>(tile) < shapes.size() ? shapes[tile] : -1;
  };
  const auto is_of_kind = [&](Index tile, Index kind) {
    const std::int32_t* key = key_of(kind);
    std::int32_t difference = *key ^ shape(a, tile);
    for (const int tiles_on : reach_) difference |= *++key ^ shape(b, tile + tiles_on);
    return difference == 0;
  };

  std::unordered_map<std::size_t, std::int32_t> kind_by_hash;
  std::vector<std::int32_t> key(key_size());
  std::vector<std::int32_t>
      followers;  // By kind. On a grid, what came next once mostly does again.
  const auto look_up = [&](Index tile) {
    key[0] = shape(a, tile);
    for (std::size_t k = 0; k < reach_.size(); ++k) key[k + 1] = shape(b, tile + reach_[k]);
    const auto [known, is_new] = kind_by_hash.try_emplace(std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(key.data()), key.size() * sizeof(key[0])}));
    // Two kinds with one hash only lose their sharing.
    if (is_new || !is_of_kind(tile, known->second)) {
      known->second = static_cast<std::int32_t>(kinds());
      keys_.insert(keys_.end(), key.begin(), key.end());
      uses_.push_back(0);
      followers.push_back(known->second);
    }
    return known->second;
  };

  of_tiles_.resize(kernels::ceil_div(terms_.rows, kernels::tile_rows));
  std::int32_t previous = 0;
  for (Index tile = 0; tile < std::ssize(of_tiles_); ++tile) {
    if (tile == 0 || !is_of_kind(tile, followers[previous])) {
      const std::int32_t found = look_up(tile);
      followers[previous] = found;
    }
    previous = of_tiles_[tile] = followers[previous];
    ++uses_[previous];
  }
}

void TileKinds::find_rows(Index kind, std::vector<RowSet>& rows) const {
  const std::int32_t* const key = key_of(kind);
  const RowSet* const of_a = a_.of_shape(key[0]);
  std::vector<const RowSet*> of_b(reach_.size() + 1, b_.of_shape(-1));
  for (std::size_t k = 0; k < reach_.size(); ++k) of_b[k] = b_.of_shape(key[k + 1]);
  rows.resize(terms_.list.size());
  for (std::size_t t = 0; t < rows.size(); ++t) {
    const DiagonalTerm& term = terms_.list[t];
    const RowSet* const* const two = &of_b[places_[t]];
    rows[t] = of_a[term.a] & RowSet::across(two[0][term.b], two[1][term.b], term.skip());
  }
}

Index count_products_by_tiles(const TilePattern& a, const TilePattern& b) {
  const ResultTerms terms = ResultTerms::of_product(a, b);
  const TileKinds kinds(terms);
  Index count = 0;
  std::vector<RowSet> rows;
  for (Index kind = 0; kind < kinds.kinds(); ++kind) {
    kinds.find_rows(kind, rows);
    for (const RowSet& set : rows)
      count += kinds.uses(kind) * (std::popcount(set.low) + std::popcount(set.high));
  }
  return count;
}

}  // namespace slant::detail
