// A thread takes a tile, and adds each term to its diagonal there, which stays in cache meanwhile.

#include <algorithm>

#include "common/events/diagonal_ops.hpp"
#include "cpu/diagonal_strip.hpp"
#include "cpu/parallel.hpp"

namespace slant::kernels::cpu {
namespace {

template <class R>
Pack<R> times_pack(const Factors<R>& factors, Pack<R> x) {
  return factors.value * x;
}

template <class R>
Pack<R> times_pack(const Factors<Complex<R>>& factors, Pack<R> x) {
  return factors.re * x + factors.signed_im * pick_in_pairs<1, 0>(x);
}

/// One value, as a stream that does not advance.
template <class T>
struct Repeated {
  explicit Repeated(T value) { store(values, broadcast(value)); }

  T values[pack_size<T>];
};

/// One diagonal of the result, in one tile.
template <class T>
class DiagonalSum {
public:
  explicit DiagonalSum(const DiagonalPart<T>& part) : rows_(part.rows), sums_(part.values) {}

  /// `factors(row)` multiply the pack of `right` that starts there.
  template <class FactorsOf>
  void add(RowSet rows, const DiagonalWindow<T>& right, const FactorsOf& factors) {
    // What lands in the result's padding does no harm.
    if (rows_.without(rows).any()) {
      add_stretches<true>(rows, right, factors);
    } else {
      add_stretches<false>(rows, right, factors);
    }
    wrap_ = tile_rows - 1;
  }

private:
  static constexpr int pack = pack_size<T>;

  /// Packs that can be loaded one after the other, up to a row.
  struct Stretch {
    int end;
    const T* values;
  };

  template <bool Masked, class FactorsOf>
  void add_stretches(RowSet rows, const DiagonalWindow<T>& right, const FactorsOf factors) const {
    T seam[2 * pack];
    Stretch stretches[3] = {{tile_rows, right.first + (right.skip & right.wrap)}, {}, {}};
    if (right.wrap == 0) {
      store(seam, broadcast(*right.first));
      stretches[0].values = seam;
    } else if (right.skip > 0 && right.second != right.first + tile_rows) {
      const int ragged = right.skip % pack;
      const int split = tile_rows - (right.skip - ragged) - pack;
      store(seam, load(right.first + tile_rows - pack));
      store(seam + pack, load(right.second));
      stretches[0].end = split;
      stretches[1] = {split + pack, seam + ragged};
      stretches[2] = {tile_rows, right.second + ragged};
    }

    const Repeated<T> empty(empty_sum<T>());
    const T* const before = wrap_ == 0 ? empty.values : sums_;
    T* const sums = sums_;
    const int wrap = wrap_;
    const int step = right.wrap == 0 ? 0 : pack;
    unsigned char present[sizeof(rows)];
    std::memcpy(present, &rows, sizeof(rows));
    for (Index row = 0, k = 0; row < tile_rows; ++k) {
      const Index end = stretches[k].end;
      for (const T* x = stretches[k].values; row < end; row += pack, x += step) {
        const Pack<T> sum = load(before + (row & wrap));
        const Pack<T> added = sum + times_pack(factors(row), load(x));
        store(sums + row,
              Masked ? lane_masks<T>.select(present[row >> 3] >> (row & 7), added, sum) : added);
      }
    }
  }

  RowSet rows_;
  T* sums_;
  int wrap_ = 0;  // Until a term has been added, so that `sums_` is not read.
};

template <class T>
void add_term(const AddDiagonals<T>& op, const DiagonalTerm& term, const TermInTile<T>& found,
              DiagonalSum<T>& sum) {
  const auto add_times = [&](auto factors) {
    sum.add(found.rows, found.right, [factors](Index) { return factors; });
  };
  const T coefficient = op.coefficient(term);
  if constexpr (is_complex<T>) {
    if (coefficient.im != 0) return add_times(Factors<T>::all(coefficient));
    add_times(Factors<Real<T>>{
        alternate(coefficient.re, op.conjugated ? -coefficient.re : coefficient.re)});
  } else {
    add_times(Factors<T>::all(coefficient));
  }
}

template <class T>
void add_term(const MultiplyDiagonals<T>& /*op*/, const DiagonalTerm& /*term*/,
              const TermInTile<T>& found, DiagonalSum<T>& sum) {
  const Repeated<T> constant(*found.left.first);
  const int wrap = found.left.wrap;
  const T* const left = wrap == 0 ? constant.values : found.left.first;
  sum.add(found.rows, found.right,
          [=](Index row) { return Factors<T>::template from<T>(left + (row & wrap)); });
}

template <template <class> class Operation, class T>
void write_tile(const Operation<T>& op, Index tile) {
  const DiagonalTerm* term = op.terms;
  for (const DiagonalTerm* const end = op.terms + op.group_starts[op.groups]; term != end;) {
    const int diagonal = term->result;
    const DiagonalPart<T> part = op.c.find(tile, diagonal);
    DiagonalSum<T> sum(part);
    for (; term != end && term->result == diagonal; ++term) {
      if (!part.stored) continue;
      const TermInTile<T> found = op.in_tile(tile, *term);
      if (found.rows.any()) add_term(op, *term, found, sum);
    }
  }
}

/// Threads take even shares: a new result's pages are cleared by each thread that reaches them.
template <class Operation>
void execute(const Operation& op, int threads) {
  const Index tiles = op.c.view.tile_count();
  const bool small = op.c.view.rows * op.group_starts[op.groups] < 16 * min_part_size;
  share_evenly(tiles, small ? 1 : threads,
               [&](Index tile) { with_best_isa([&] { write_tile(op, tile); }); });
}

}  // namespace

SLANT_RUN_BY_EXECUTE
SLANT_DIAGONAL_ARITHMETIC_OPERATIONS(SLANT_RUN_ON_CPU)

}  // namespace slant::kernels::cpu
