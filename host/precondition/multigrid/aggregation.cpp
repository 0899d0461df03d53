#include "precondition/multigrid/aggregation.hpp"

#include "precondition/multigrid/boxes.hpp"

namespace slant::detail::multigrid {
namespace {

constexpr float any_tie = std::numeric_limits<float>::min();

/// Each round decides at least the node of the highest priority, and in practice about half.
void elect_roots(const ops::Ties& ties, const Array<kernels::Word>& keys, Reducer& reducer) {
  const Array<kernels::Word> nearest(keys.device(), keys.size());
  for (bool first = true;; first = false) {
    launch(keys.device(), ops::SpreadKeys{keys.size(), ties, first, keys.data(), nearest.data()});
    if (reducer.run(ops::ElectRoots{keys.size(), ties, nearest.data(), keys.data()})[0] == 0) break;
  }
}

Aggregates grow_from_roots(ops::Ties ties, const Array<kernels::Word>& keys) {
  const Device& device = keys.device();
  const Index nodes = keys.size();
  Array<int> flags(device, nodes + 1);
  launch(device, ops::FlagRoots{nodes, keys.data(), flags.data()});
  const Offsets ranks = Offsets::from_counts(std::move(flags));
  Array<int> joined(device, nodes), spare(device, nodes);
  launch(device, ops::NumberRoots{nodes, keys.data(), ranks.reader(), joined.data()});
  // Two steps reach every node that has a strong tie. The rest follow a weak one.
  for (const float least : {ties.strong, ties.strong, any_tie, any_tie}) {
    ties.strong = least;
    launch(device, ops::JoinNeighbours{nodes, ties, joined.data(), spare.data()});
    std::swap(joined, spare);
  }
  return {std::move(joined), ranks.total()};
}

template <class W>
Aggregates aggregate_rows(const LevelMatrix<W>& a, double strength, bool mirrored,
                          Reducer& reducer) {
  if (!mirrored) {
    if (auto boxes = aggregate_in_boxes(a, strength, reducer)) return std::move(*boxes);
  }
  const Device& device = a.device();
  const auto rows = a.scaled_rows();
  const Array<float> shares(device, rows.entries);
  const Array<kernels::Word> keys(device, a.size());
  // Equal ties must all be strong, however their shares round.
  const float strong = std::max(static_cast<float>(strength * (1 - 1e-6)), any_tie);
  {
    const Array<double> units(device, a.size());
    launch(device, ops::FindTieUnits<Lowered<W>>{a.size(), rows, mirrored, units.data()});
    launch(device, ops::WeighTies<Lowered<W>>{a.size(), rows, mirrored, units.data(), strong,
                                              shares.data(), keys.data()});
  }
  const ops::Ties ties{a.arrays().pattern, shares.data(), strong};
  elect_roots(ties, keys, reducer);
  return grow_from_roots(ties, keys);
}

/// A row and a column for each node.
template <class W>
Matrix<double> condense(const LevelMatrix<W>& a, int block_size) {
  const Device& device = a.device();
  const auto weights = std::make_shared<TypedStream<double>>(device, a.arrays().pattern, nullptr);
  const Array<double> values(device, a.matrix().nnz());
  weights->any_values = values.data();
  launch(device,
         ops::WeighBlockEntries<Lowered<W>>{a.size(), a.scaled_rows(), block_size, values.data()});
  const Matrix<double> nodes =
      grouped<double>(device, a.size(), a.size() / block_size, {block_size, nullptr, 1});
  return multiply<double>(transpose(nodes), multiply<double>(as_matrix<double>(weights), nodes));
}

}  // namespace

template <class W>
Aggregates aggregate(const LevelMatrix<W>& a, int block_size, double strength, bool mirrored,
                     Reducer& reducer) {
  if (block_size == 1) return aggregate_rows(a, strength, mirrored, reducer);
  const LevelMatrix<double> nodes(condense(a, block_size));
  nodes.scale(reducer, 0, true);
  return aggregate_rows(nodes, strength, mirrored, reducer);
}

template <class W>
Matrix<W> tentative_prolongator(const Aggregates& aggregates, NearNull& near_null) {
  const Device& device = aggregates.of_nodes.device();
  const Index rows = aggregates.of_nodes.size() * near_null.block_size;
  ops::Grouping grouping{near_null.block_size, aggregates.of_nodes.data(), 1};
  if (near_null.is_constant()) return grouped<W>(device, rows, aggregates.count, grouping);

  const int count = near_null.count;
  const Plain<double> members(transpose(grouped<double>(device, rows, aggregates.count, grouping)));
  Array<double> coarse(device, aggregates.count * count * count);
  launch(device, ops::Orthonormalise{aggregates.count, members.arrays().pattern, count,
                                     near_null.vectors.data(), coarse.data()});
  grouping.width = count;
  Matrix<W> made = grouped<W>(device, rows, aggregates.count, grouping, near_null.vectors.data());
  near_null = {count, count, std::move(coarse)};
  return made;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLANT_INSTANTIATE(W)                                                         \
  template Aggregates aggregate(const LevelMatrix<W>&, int, double, bool, Reducer&); \
  template Matrix<W> tentative_prolongator<W>(const Aggregates&, NearNull&);
// NOLINTEND(bugprone-macro-parentheses)
SLANT_INSTANTIATE(double)
SLANT_INSTANTIATE(std::complex<double>)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail::multigrid
