#pragma once

// Aggregates grow from roots that are over two strong ties apart (Bell, Dalton and Olson, 2012).
// Each pass reads only what an earlier one wrote, so the order of the threads changes nothing.

#include "common/multigrid/rows.hpp"

namespace slant::kernels::multigrid {

/// The ties between nodes, each as a share of the strongest at its two ends.
struct Ties : StreamPattern {
  const float* shares;
  float strong;  ///< The least share that counts.

  /// The greatest value at a node or across its strong ties.
  SLANT_INLINE Word greatest(Index node, const Word* values) const {
    Word found = values[node];
    for (Index k = offsets[node], end = offsets[node + 1]; k < end; ++k) {
      const Word value = values[columns[k]] & (shares[k] >= strong ? ~Word{0} : 0);
      found = value > found ? value : found;
    }
    return found;
  }
};

// Any key between these is the priority of a node that is still undecided.
inline constexpr Word no_root = 0;
inline constexpr Word root = ~Word{0};

inline constexpr int no_aggregate = -1;

/// A bijection of 31 bits, so that no two nodes draw.
SLANT_INLINE Word priority_of(Index node) {
  constexpr Word mask = 0x7fffffffU;
  auto bits = static_cast<Word>(node);
  bits = (bits * 0x2c1b3c6dU) & mask;
  bits = ((bits ^ (bits >> 15)) * 0x297a2d39U) & mask;
  return (bits ^ (bits >> 14)) + 1;
}

/// The stronger of an entry's tie and, in a matrix with no symmetry, its mirror image's.
template <class W>
SLANT_INLINE double mutual_tie(const ScaledRows<W>& a, bool mirrored, Index row, Index k) {
  const Index column = a.columns[k];
  double tie = a.tie(row, column, a.values[k]);
  if (mirrored && column != row) raise_peak(tie, a.tie(column, row, a.at(column, row)));
  return tie;
}

/// One over the square root of each row's strongest tie.
template <class W>
struct FindTieUnits {
  Index size;
  ScaledRows<W> a;
  bool mirrored;
  double* units;

  SLANT_INLINE void operator()(Index row) const {
    double strongest = 0;
    for (Index k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
      raise_peak(strongest, mutual_tie(a, mirrored, row, k));
    }
    units[row] = strongest > 0 ? 1 / sqrt(strongest) : 0;
  }
};

/// Also gives a priority to each node that has a strong tie.
template <class W>
struct WeighTies {
  Index size;
  ScaledRows<W> a;
  bool mirrored;
  const double* units;
  float strong;
  float* shares;
  Word* keys;

  SLANT_INLINE void operator()(Index row) const {
    bool tied = false;
    for (Index k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
      const auto share =
          static_cast<float>(mutual_tie(a, mirrored, row, k) * units[row] * units[a.columns[k]]);
      shares[k] = share;
      tied |= share >= strong;
    }
    keys[row] = tied ? priority_of(row) : no_root;
  }
};

/// Entries whose sums over each pair of nodes tie those as a scalar matrix would.
template <class W>
struct WeighBlockEntries {
  Index size;
  ScaledRows<W> a;
  int block_size;
  double* weights;

  SLANT_INLINE void operator()(Index row) const {
    const Index first = row - static_cast<int>(row) % block_size;
    const double unit = sqrt(modulus(a.inverses[row]));
    for (Index k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
      const Index column = a.columns[k];
      const double weight = modulus(a.values[k]) * unit * sqrt(modulus(a.inverses[column]));
      weights[k] = column >= first && column < first + block_size ? weight : -weight;
    }
  }
};

/// `nearest` holds the greatest key within one tie, once this has run.
struct SpreadKeys {
  Index size;
  Ties ties;
  bool first_round;
  const Word* keys;
  Word* nearest;

  SLANT_INLINE void operator()(Index node) const {
    if (!first_round && (nearest[node] == root || nearest[node] == no_root)) return;
    nearest[node] = ties.greatest(node, keys);
  }
};

/// Sum: the nodes that stay undecided.
struct ElectRoots {
  static constexpr int sum_count = 1;

  Index size;
  Ties a;
  const Word* nearest;
  Word* keys;
  Sums sums{};

  SLANT_INLINE void operator()(Index node, double* undecided) const {
    const Word key = keys[node];
    if (key == root || key == no_root) return;
    const Word best = a.greatest(node, nearest);
    if (best == key) {
      keys[node] = root;
    } else if (best == root) {
      keys[node] = no_root;
    } else {
      *undecided += 1;
    }
  }
};

struct FlagRoots {
  Index size;
  const Word* keys;
  int* flags;

  SLANT_INLINE void operator()(Index node) const { flags[node] = keys[node] == root ? 1 : 0; }
};

struct NumberRoots {
  Index size;
  const Word* keys;
  IndexArray ranks;
  int* aggregates;

  SLANT_INLINE void operator()(Index node) const {
    aggregates[node] = keys[node] == root ? static_cast<int>(ranks[node]) : no_aggregate;
  }
};

/// A node with no aggregate takes that of its most strongly tied neighbour which has one.
struct JoinNeighbours {
  Index size;
  Ties ties;
  const int* before;
  int* after;

  SLANT_INLINE void operator()(Index node) const {
    int joined = before[node];
    if (joined == no_aggregate) {
      float best = ties.strong;
      for (Index k = ties.offsets[node], end = ties.offsets[node + 1]; k < end; ++k) {
        const int theirs = before[ties.columns[k]];
        if (theirs == no_aggregate || ties.shares[k] < best) continue;
        best = ties.shares[k];
        joined = theirs;
      }
    }
    after[node] = joined;
  }
};

}  // namespace slant::kernels::multigrid
