#pragma once

// The body of the diagonal kernel. Generated kernels embed it, with all that it includes.

#include "common/products.hpp"
#include "cuda/block_sums.cuh"
#include "cuda/diagonal_tile.cuh"

namespace slant::kernels::cuda {

inline constexpr int product_threads = product_warps * warp_size;
inline constexpr int tiles_per_block = product_warps * tiles_per_warp;

/// Loads the lane's rows of a vector; zeros past the end, and for a vector that is not `used`.
/// A `Whole` tile is known to end inside the matrix.
template <bool Paired, bool Whole, Cache Policy, class T>
__device__ __forceinline__ void load_rows(bool used, const T* vector, Index first_row, Index rows,
                                          T (&out)[rows_per_lane]) {
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    const Index row = first_row + Index{r} * warp_size;
    out[r] = used && (Whole || row < rows) ? load<Paired, Policy>(vector + row) : T{};
  }
}

template <bool Paired, bool Whole, class M, class T>
__device__ __forceinline__ void finish_rows(const Product<M, T>& op, Index first_row,
                                            const T (&products)[rows_per_lane], double (&sums)[2]) {
  T x[rows_per_lane];
  T z[rows_per_lane];
  load_rows<Paired, Whole, Cache::streaming>(op.z != nullptr, op.z, first_row, op.a.rows, z);
  load_rows<Paired, Whole, Cache::read_only>(!is_zero(op.sigma), op.x, first_row, op.a.rows, x);
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    const Index row = first_row + Index{r} * warp_size;
    T y = multiply_add(op.alpha, products[r], T{});
    y = multiply_add(op.beta, z[r], multiply_add(op.sigma, x[r], y));
    if (op.y != nullptr && (Whole || row < op.a.rows)) store<Paired>(op.y + row, y);
    sums[0] = add_real_dot(y, y, sums[0]);
    sums[1] = add_real_dot(z[r], z[r], sums[1]);
  }
}

template <bool Paired, bool Whole, class M, class T>
__device__ __forceinline__ void finish_rows(const Moments<M, T>& op, Index first_row,
                                            const T (&products)[rows_per_lane], double (&sums)[3]) {
  T x[rows_per_lane];
  load_rows<Paired, Whole, Cache::read_only>(true, op.x, first_row, op.a.rows, x);
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    const T w = multiply_add(-op.shift, x[r], products[r]);
    const Index row = first_row + Index{r} * warp_size;
    if (op.w != nullptr && (Whole || row < op.a.rows)) store<Paired>(op.w + row, w);
    sums[0] = add_real_dot(x[r], x[r], sums[0]);
    sums[1] = add_real_dot(x[r], w, sums[1]);
    sums[2] = add_real_dot(w, w, sums[2]);
  }
}

/// The precompiled kernel has code for no shape of tile, and reads every one from the table.
struct NoShapes {
  static constexpr bool generated = false;

  template <class Rows>
  __device__ __forceinline__ void add(Index /*number*/, const Tile& tile, const Segment* table,
                                      Rows& rows) const {
    rows.add_table(tile, table);
  }
};

template <bool Paired, bool Blocked, class Operation, class Shapes>
__device__ __forceinline__ void run_tiles(const Operation& op, Shapes shapes) {
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  double sums[Operation::sum_count] = {};
  Index number = Index{blockIdx.x} * tiles_per_block + threadIdx.x / warp_size;
#pragma unroll 1
  for (int i = 0; i < tiles_per_warp && number * tile_rows < op.a.rows;
       ++i, number += product_warps) {
    const Index first_row = number * tile_rows + lane;
    const Tile tile = load_record(op.a.tiles + number);
    const Segment* table = op.a.segments + tile.first_segment;
    auto rows = start_tile<Paired, Blocked>(op.a, tile, op.x, first_row, lane);
    shapes.add(number, tile, table, rows);
    if (Shapes::generated && (number + 1) * tile_rows <= op.a.rows) {
      finish_rows<Paired, true>(op, first_row, rows.sums, sums);
    } else {
      finish_rows<Paired, false>(op, first_row, rows.sums, sums);
    }
  }
  if (op.sums.totals != nullptr) {
    write_block_sums<product_threads>(sums, op.sums.partials + blockIdx.x, gridDim.x);
  }
}

}  // namespace slant::kernels::cuda
