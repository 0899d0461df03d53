#pragma once

// The row-tile function of DIA, BRCSD-I and BRCSD-II. A warp takes a tile, and lane l its rows
// l, l + 32, ..., so every access is coalesced and a presence word is one bit for each lane.

#include "common/diagonal_view.hpp"
#include "cuda/access.cuh"
#include "cuda/tuning.cuh"

namespace slant::kernels::cuda {

inline constexpr int rows_per_lane = tile_rows / warp_size;

/// Adds `Batch` segments to the lane's rows. All loads are issued before any is used.
/// `x` points at the lane's first row.
template <int Batch, bool Stored, bool Paired, class M, class T>
__device__ __forceinline__ void add_batch(const DiagonalView<M>& a, const Tile& tile,
                                          const Segment* segments, const T* x, int lane,
                                          T (&sums)[rows_per_lane]) {
  bool present[Batch][rows_per_lane];
  M values[Batch][Stored ? rows_per_lane : 1];
  T operands[Batch][rows_per_lane];
#pragma unroll
  for (int s = 0; s < Batch; ++s) {
    const Segment segment = load_record(segments + s);
    const M* stream = a.stream(tile, segment.stream) + lane;
    const T* shifted = x + segment.offset;
    if constexpr (!Stored)
      values[s][0] = load<true, Cache::read_only>(a.constants + segment.diagonal);
#pragma unroll
    for (int r = 0; r < rows_per_lane; ++r) {
      const Index row = Index{r} * warp_size;
      present[s][r] = (segment.presence.words[r] & (1U << lane)) != 0;
      if constexpr (Stored) {
        values[s][r] = present[s][r] ? load<true, Cache::streaming>(stream + row) : M{};
      }
      operands[s][r] = present[s][r] ? load<Paired, Cache::read_only>(shifted + row) : T{};
    }
  }
#pragma unroll
  for (int s = 0; s < Batch; ++s) {
#pragma unroll
    for (int r = 0; r < rows_per_lane; ++r) {
      // An absent row adds 0 times 0 if stored. A constant may be Inf, so it is skipped.
      if (Stored || present[s][r]) {
        sums[r] = multiply_add(values[s][Stored ? r : 0], operands[s][r], sums[r]);
      }
    }
  }
}

/// Adds `count` segments in batches, and what is left over in batches of half the size.
template <int Batch, bool Stored, bool Paired, class M, class T>
__device__ __forceinline__ void add_segments(const DiagonalView<M>& a, const Tile& tile,
                                             const Segment* segments, int count, const T* x,
                                             int lane, T (&sums)[rows_per_lane]) {
#pragma unroll 1
  for (; count >= Batch; count -= Batch, segments += Batch) {
    add_batch<Batch, Stored, Paired>(a, tile, segments, x, lane, sums);
  }
  if constexpr (Batch > 1) {
    add_segments<Batch / 2, Stored, Paired>(a, tile, segments, count, x, lane, sums);
  }
}

__host__ __device__ constexpr int batch_of(Index bytes_per_row) {
  return static_cast<int>(smaller(larger(batch_bytes / bytes_per_row, 1), 4));
}

/// Adds the lane's rows of A x to `sums`.
template <bool Paired, class M, class T>
__device__ __forceinline__ void multiply_tile(const DiagonalView<M>& a, const Tile& tile,
                                              const T* x, int lane, T (&sums)[rows_per_lane]) {
  const Segment* segments = a.segments + tile.first_segment;
  add_segments<batch_of(sizeof(M) + sizeof(T)), true, Paired>(a, tile, segments, tile.stored, x,
                                                              lane, sums);
  add_segments<batch_of(sizeof(T)), false, Paired>(a, tile, segments + tile.stored, tile.constant,
                                                   x, lane, sums);
}

}  // namespace slant::kernels::cuda
