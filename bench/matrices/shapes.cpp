#include "matrices/shapes.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

namespace slant::bench {
namespace {

enum Seed : std::uint64_t {
  gap_seed = 2,
  column_seed = 4,
  width_seed,
  hole_seed,
  hub_seed = 16,
  huge_row_seed
};

using Columns = std::vector<Index>;
using Step = std::array<Index, 3>;

std::vector<Step> steps_of(const Stencil& stencil) {
  const auto reach = [&](int axis) { return 3 - axis <= stencil.dimensions ? stencil.reach : 0; };
  std::vector<Step> steps;
  for (Index i = -reach(0); i <= reach(0); ++i) {
    for (Index j = -reach(1); j <= reach(1); ++j) {
      for (Index k = -reach(2); k <= reach(2); ++k) {
        const Step step{i, j, k};
        if (stencil.corners || std::ranges::count(step, 0) >= 2) steps.push_back(step);
      }
    }
  }
  return steps;
}

Index divide_up(Index count, Index size) {
  return (count + size - 1) / size;
}

/// Replaces the columns from `first` on by what `expand(column)` appends for each.
void expand_tail(Columns& columns, std::size_t first, const auto& expand) {
  const std::size_t last = columns.size();
  for (std::size_t i = first; i < last; ++i) expand(Index{columns[i]});
  columns.erase(columns.begin() + static_cast<Index>(first),
                columns.begin() + static_cast<Index>(last));
}

/// The vertices of a power-law graph, ranked by falling degree.
class Ranking {
public:
  Ranking(const PowerLaw& law, Index count)
      : edges_(static_cast<double>(law.mean_degree * count)),
        offset_(std::max(law.plateau * static_cast<double>(count), 1.0)),
        first_(weight_before(0)),
        total_(weight_before(count) - first_),
        vertices_(count),
        ranks_(count) {
    std::iota(vertices_.begin(), vertices_.end(), 0);
    Dice dice(varied(hub_seed, law.hubs), 0);
    for (Index rank = 0; rank < count; ++rank) {
      std::swap(vertices_[rank], vertices_[dice.whole(rank, count - 1)]);
      ranks_[vertices_[rank]] = rank;
    }
  }

  /// As differences of rounded totals, the degrees have exactly the mean that was asked for.
  Index degree(Index vertex) const {
    const auto edges_before = [&](Index rank) {
      return std::lround(edges_ * (weight_before(rank) - first_) / total_);
    };
    return edges_before(ranks_[vertex] + 1) - edges_before(ranks_[vertex]);
  }

  Index draw(Dice& dice) const {
    const auto rank = static_cast<Index>(std::pow(first_ + total_ * dice.share(), power) - offset_);
    return vertices_[std::clamp<Index>(rank, 0, std::ssize(vertices_) - 1)];
  }

private:
  static constexpr double exponent = 2.2;
  static constexpr double power = (exponent - 1) / (exponent - 2);

  double weight_before(Index rank) const {
    return std::pow(static_cast<double>(rank) + offset_, 1 / power);
  }

  double edges_;
  double offset_;
  double first_;
  double total_;
  Columns vertices_;
  Columns ranks_;
};

}  // namespace

Index grid_side(int dimensions, Index points) {
  const double root = std::pow(static_cast<double>(points), 1.0 / dimensions);
  const auto side = static_cast<Index>(std::ceil(root - 1e-6));
  return side < 64 ? side : divide_up(side, 16) * 16;
}

Shape grid(const Stencil& stencil) {
  return [stencil](Index at_least) -> Rows {
    const Index side = grid_side(stencil.dimensions, at_least);
    const Step sides{stencil.dimensions > 2 ? side : 1, stencil.dimensions > 1 ? side : 1, side};
    return {sides[0] * sides[1] * side, [=, steps = steps_of(stencil)](Index row, Columns& out) {
              const Step at{row / side / sides[1], row / side % sides[1], row % side};
              for (const Step& step : steps) {
                Index column = 0;
                bool inside = true;
                for (std::size_t axis = 0; axis < 3; ++axis) {
                  Index place = at[axis] + step[axis];
                  if (place < 0 || place >= sides[axis]) {
                    inside = false;
                    place = (place + stencil.reach * sides[axis]) % sides[axis];
                  }
                  column = column * sides[axis] + place;
                }
                if (inside || stencil.periodic) out.push_back(column);
              }
            }};
  };
}

Shape interpolation(int dimensions) {
  return [dimensions](Index at_least) -> Rows {
    const Index side = grid_side(dimensions, at_least);
    const Index coarse_side = side / 2 + 1;
    const auto points = [&](Index along) { return std::lround(std::pow(along, dimensions)); };
    const auto append = [=](Index row, Columns& out) {
      const std::size_t first = out.size();
      out.push_back(0);
      Index stride = 1;
      for (int axis = 0; axis < dimensions; ++axis, row /= side, stride *= coarse_side) {
        const Index at = row % side;
        expand_tail(out, first, [&](Index column) {
          out.push_back(column + at / 2 * stride);
          if (at % 2 == 1) out.push_back(column + (at / 2 + 1) * stride);
        });
      }
    };
    return {points(side), append, points(coarse_side)};
  };
}

Shape diagonals(std::vector<Index> offsets) {
  std::ranges::sort(offsets);
  return [offsets](Index rows) -> Rows {
    return {rows, [offsets](Index row, Columns& out) {
              for (const Index offset : offsets) out.push_back(row + offset);
            }};
  };
}

Shape patches(Index rows) {
  return [rows](Index count) -> Rows {
    return {count, [rows](Index row, Columns& out) {
              const double side = std::sqrt(static_cast<double>(rows));
              const Index width = 2 + std::lround(2 * side * random_share(width_seed, row / rows));
              const Index at = row % rows;
              if (at >= width) out.push_back(row - width);
              if (at % width > 0) out.push_back(row - 1);
              out.push_back(row);
              if ((at + 1) % width > 0) out.push_back(row + 1);
              if (at + width < rows) out.push_back(row + width);
            }};
  };
}

Shape long_gaps() {
  return [](Index at_least) -> Rows {
    const Rows stencil = grid({})(at_least);
    const Index side = grid_side(2, at_least);
    const Index run_length = std::min<Index>(10'000, stencil.count / 7 + 1);  // No whole tiles.
    const auto append_gappy = [=](Index row, bool above, Columns& out) {
      const std::uint64_t present = random_bits(gap_seed, 2 * (row / run_length) + above);
      for (Index k = 0; k < 4; ++k) {
        if ((present >> k & 1U) != 0) out.push_back(row + (above ? k + 2 : k - 5) * side);
      }
    };
    return {stencil.count, [=](Index row, Columns& out) {
              append_gappy(row, false, out);
              stencil.append(row, out);
              append_gappy(row, true, out);
            }};
  };
}

Lengths lengths_between(Index least, Index most) {
  return [=](Dice& dice) { return dice.whole(least, most); };
}

Lengths rare_lengths(double share, Index length) {
  return [=](Dice& dice) { return dice.chance(share) ? length : 0; };
}

Lengths power_law_lengths(double exponent, Index least, Index most) {
  return [=](Dice& dice) {
    const double length =
        static_cast<double>(least) * std::pow(1 - dice.share(), 1 / (1 - exponent));
    return static_cast<Index>(std::min(length, static_cast<double>(most)));
  };
}

Shape random_rows(Lengths lengths, Index reach, std::uint64_t variant) {
  return [lengths = std::move(lengths), reach, variant](Index rows) -> Rows {
    return {rows, [=](Index row, Columns& out) {
              Dice dice(varied(column_seed, variant), row);
              const Index first = std::max<Index>(row - reach, 0);
              const Index choices = std::min(row + reach + 1, rows) - first;
              const Index length = std::min(lengths(dice), choices);
              // Sorted draws, each moved on by its rank, are distinct.
              const auto start = std::ssize(out);
              for (Index k = 0; k < length; ++k) out.push_back(dice.whole(0, choices - length));
              const auto drawn = out.begin() + start;
              std::sort(drawn, out.end());
              for (Index k = 0; k < length; ++k) drawn[k] += first + k;
            }};
  };
}

Shape power_law_graph(const PowerLaw& law) {
  return [law](Index rows) -> Rows {
    const auto ranking = std::make_shared<const Ranking>(law, rows);
    return {rows, [=](Index row, Columns& out) {
              Dice dice(varied(column_seed, law.edges), row);
              const auto start = std::ssize(out);
              const Index end = start + std::min(ranking->degree(row), rows / 2);
              while (std::ssize(out) < end) {  // Repeats are drawn again.
                const auto kept = std::ssize(out);
                while (std::ssize(out) < end) out.push_back(ranking->draw(dice));
                std::sort(out.begin() + kept, out.end());
                std::inplace_merge(out.begin() + start, out.begin() + kept, out.end());
                out.erase(std::unique(out.begin() + start, out.end()), out.end());
              }
            }};
  };
}

Shape with_huge_row(Shape shape, double share, std::uint64_t variant) {
  return [shape = std::move(shape), share, variant](Index at_least) -> Rows {
    const Rows rest = shape(at_least);
    return {rest.count, [=](Index row, Columns& out) {
              rest.append(row, out);
              if (row != rest.count / 3) return;
              for (Index column = 0; column < rest.count; ++column) {
                if (random_share(varied(huge_row_seed, variant), column) < share)
                  out.push_back(column);
              }
            }};
  };
}

Shape overlay(Shape first, Shape second) {
  return [first = std::move(first), second = std::move(second)](Index at_least) -> Rows {
    const Rows below = first(at_least);
    return {below.count, [below, above = second(below.count)](Index row, Columns& out) {
              below.append(row, out);
              above.append(row, out);
            }};
  };
}

Shape with_gaps(Shape shape, double share, Index run_length) {
  return [shape = std::move(shape), share, run_length](Index at_least) -> Rows {
    const Rows whole = shape(at_least);
    return {whole.count, [=](Index row, Columns& out) {
              const auto first = std::ssize(out);
              whole.append(row, out);
              const Index run = row / run_length * 2 * whole.count;
              const auto absent = [&](Index column) {
                return random_share(gap_seed, run + column - row) >= share;
              };
              out.erase(std::remove_if(out.begin() + first, out.end(), absent), out.end());
            }};
  };
}

Shape fields(Shape shape, Index count) {
  return [shape = std::move(shape), count](Index at_least) -> Rows {
    const Rows field = shape(divide_up(at_least, count));
    return {count * field.count, [=](Index row, Columns& out) {
              for (Index other = 0; other < count; ++other) {
                const std::size_t first = out.size();
                field.append(row % field.count, out);
                for (std::size_t i = first; i < out.size(); ++i) out[i] += other * field.count;
              }
            }};
  };
}

Shape blocks(Shape nodes, Index size, double share) {
  return [nodes = std::move(nodes), size, share](Index at_least) -> Rows {
    const Rows graph = nodes(divide_up(at_least, size));
    return {
        size * graph.count, [=](Index row, Columns& out) {
          const Index node = row / size;
          const Index i = row % size;
          const std::size_t first = out.size();
          graph.append(node, out);
          expand_tail(out, first, [&](Index neighbour) {
            for (Index j = 0; j < size; ++j) {
              if (neighbour == node || i == j || random_share(hole_seed, i * size + j) < share) {
                out.push_back(neighbour * size + j);
              }
            }
          });
        }};
  };
}

}  // namespace slant::bench
