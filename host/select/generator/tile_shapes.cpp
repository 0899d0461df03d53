#include "select/generator/tile_shapes.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <span>
#include <tuple>

namespace slant::detail {
namespace {

using kernels::Segment;
using kernels::Tile;
using kernels::Word;

/// A shape with less of the work would not repay its compiling.
constexpr double least_share = 0.01;

std::span<const Segment> segments_of(const Layout& layout, const Tile& tile) {
  return std::span(layout.segments).subspan(tile.first_segment, tile.segments());
}

/// Orders tiles so that those of one shape are equivalent.
struct ByShape {
  const Layout* layout;

  bool operator()(const Tile& a, const Tile& b) const {
    const auto groups = [](const Tile& t) { return std::tuple(t.stored, t.full, t.gapped); };
    if (groups(a) != groups(b)) return groups(a) < groups(b);
    if (a.first_segment == b.first_segment) return false;
    const auto term = [](const Segment& s) {
      return std::tuple(s.offset, s.stream, has_every_row(s.presence));
    };
    return std::ranges::lexicographical_compare(segments_of(*layout, a), segments_of(*layout, b),
                                                {}, term, term);
  }
};

/// The tiles of one shape, by number.
using Members = std::vector<Index>;

std::vector<Members> group_by_shape(const Layout& layout) {
  std::map<Tile, Members, ByShape> groups(ByShape{&layout});
  for (Index number = 0; number < std::ssize(layout.tile_kinds); ++number) {
    const Tile tile = layout.tile(number);
    if (tile.segments() > 0 && tile.segments() <= max_terms) groups[tile].push_back(number);
  }
  std::vector<Members> all;
  all.reserve(groups.size());
  for (auto& [tile, members] : groups) all.push_back(std::move(members));
  return all;
}

TileShape describe(const Layout& layout, const Members& members) {
  const Tile first = layout.tile(members.front());
  TileShape shape{{}, std::ssize(members)};
  for (const Segment& segment : segments_of(layout, first)) {
    const Index place = std::ssize(shape.terms);
    const TermGroup constant =
        place < first.stored + first.full ? TermGroup::full : TermGroup::gapped;
    shape.terms.push_back({place < first.stored ? TermGroup::stored : constant, segment});
  }
  for (const Index number : members) {
    const Segment* segment = segments_of(layout, layout.tile(number)).data();
    for (Term& term : shape.terms) {
      term.same_presence &=
          std::ranges::equal(term.segment.presence.words, segment++->presence.words);
    }
  }
  return shape;
}

}  // namespace

bool has_every_row(const kernels::Presence& presence) {
  return std::ranges::count(presence.words, ~Word{0}) == kernels::presence_words;
}

Index DominantShapes::terms() const {
  Index count = 0;
  for (const TileShape& shape : shapes) count += std::ssize(shape.terms);
  return count;
}

DominantShapes find_dominant_shapes(const Layout& layout) {
  const auto length = [&](const Members& members) { return layout.tile(members[0]).segments(); };
  const auto work = [&](const Members& members) { return std::ssize(members) * length(members); };
  std::vector<Members> groups = group_by_shape(layout);
  std::ranges::stable_sort(groups, std::greater{}, work);

  double all_work = 0;
  for (const int kind : layout.tile_kinds) all_work += layout.kinds[kind].at_zero.segments();
  DominantShapes dominant{{}, std::vector<unsigned char>(layout.tile_kinds.size())};
  for (const Members& members : groups) {
    const double share = static_cast<double>(work(members)) / all_work;
    if (share < least_share || std::ssize(dominant.shapes) == max_shapes) break;
    if (dominant.terms() + length(members) > max_terms) continue;
    dominant.shapes.push_back(describe(layout, members));
    dominant.share += share;
    for (const Index tile : members) dominant.by_tile[tile] = dominant.shapes.size();
  }
  return dominant;
}

}  // namespace slant::detail
