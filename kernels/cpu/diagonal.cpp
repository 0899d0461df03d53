#include <algorithm>

#include "cpu/block_tile.hpp"
#include "cpu/diagonal_strip.hpp"
#include "cpu/parallel.hpp"

namespace slant::kernels::cpu {
namespace {

template <class M, class T>
void finish_strip(const Product<M, T>& op, Index first_row, Strip<T>& products,
                  ProductSum (&sums)[2]) {
  const Index rows = op.a.rows;
  const bool summing = op.sums.totals != nullptr;
  Strip<T> y = {};
  add_scaled(op.alpha, products, y);
  if (!is_zero(op.sigma)) {
    Strip<T> x;
    load_packs(op.x, first_row, rows, x);
    add_scaled(op.sigma, x, y);
  }
  if (op.z != nullptr) {
    prefetch<strip_bytes>(op.z + first_row, prefetch_bytes);
    Strip<T> z;
    load_packs(op.z, first_row, rows, z);
    add_scaled(op.beta, z, y);
    if (summing) add_products(z, z, sums[1]);
  }
  if (summing) add_products(y, y, sums[0]);
  if (op.y != nullptr)
    store_packs(op.y, first_row, rows, op.y != op.z && should_stream(op.y, rows), y);
}

template <class M, class T>
void finish_strip(const Moments<M, T>& op, Index first_row, Strip<T>& products,
                  ProductSum (&sums)[3]) {
  Strip<T> x;
  load_packs(op.x, first_row, op.a.rows, x);
  add_scaled(-op.shift, x, products);
  add_products(x, x, sums[0]);
  add_products(x, products, sums[1]);
  add_products(products, products, sums[2]);
  if (op.w != nullptr)
    store_packs(op.w, first_row, op.a.rows, should_stream(op.w, op.a.rows), products);
}

/// The tile's greatest offset. That diagonal is the first to reach each part of x.
inline int leading_offset(const Tile& tile, const Segment* all_segments) {
  const Segment* segments = all_segments + tile.first_segment;
  return tile.segments() == 0 ? 0 : segments[segments[tile.segments() - 1].by_offset].offset;
}

/// `op` is a copy, so that no store can be thought to change it.
template <template <class, class> class Operation, class M, class T, class AddStrip>
void multiply_part(const Operation<M, T> op, const Part& part, AddStrip add_strip) {
  constexpr int sum_count = Operation<M, T>::sum_count;
  const Index last_tile = op.a.tile_count() - 1;
  ProductSum sums[sum_count];
  for (Index tile_row = part.first; tile_row < part.last; tile_row += tile_rows) {
    const Tile tile = op.a.tiles[tile_row / tile_rows];
    const Tile ahead = op.a.tiles[smaller(tile_row / tile_rows + 1, last_tile)];
    const Index lead = leading_offset(tile, op.a.segments);
    const Index end = smaller(tile_row + tile_rows, part.last);
    for (Index row = tile_row; row < end; row += strip_rows<T>) {
      prefetch<strip_bytes>(op.x, (row + lead) * Index{sizeof(T)} + prefetch_bytes);
      Strip<T> products = {};
      add_strip(op.a, tile, ahead, row, op.x, products);
      finish_strip(op, row, products, sums);
    }
  }
  if (op.sums.totals == nullptr) return;
  for (int k = 0; k < sum_count; ++k)
    op.sums.partials[part.number * sum_count + k] = sums[k].total();
}

template <class M, class T>
void multiply_block_part(const Product<M, T>& op, const Part& part) {
  multiply_part(op, part, BlockTiles<M, T>(op.a.block));
}

}  // namespace

template <class Operation>
void run(const Operation& operation, int threads) {
  const Partition partition(operation.a.rows);
  if (operation.a.block == 1) {
    partition.for_each(threads, [&](const Part& part) {
      multiply_part(operation, part, [](auto&&... strip) { multiply_strip(strip...); });
    });
  } else if constexpr (Operation::takes_blocks) {
    partition.for_each(threads, [&](const Part& part) { multiply_block_part(operation, part); });
  }
  if (operation.sums.totals != nullptr)
    partition.add_partials(operation.sums, Operation::sum_count);
}

SLANT_DIAGONAL_OPERATIONS(SLANT_RUN_ON_CPU)

}  // namespace slant::kernels::cpu
