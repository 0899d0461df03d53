#pragma once

// The row-tile function of the diagonal formats. A warp takes a tile, and lane l its rows
// l, l + 32, ..., so every access is coalesced and a presence word is one bit for each lane.

#include "common/diagonal_view.hpp"
#include "cuda/access.cuh"
#include "cuda/tuning.cuh"

namespace slant::kernels::cuda {

inline constexpr int rows_per_lane = tile_rows / warp_size;

enum class Group { stored, full, gapped };

/// Keeps the compiler from rebuilding an address from its terms at each use.
template <class T>
__device__ __forceinline__ const T* pinned(const T* pointer) {
  asm("" : "+l"(pointer));
  return pointer;
}

/// One lane's share of a tile.
template <bool Paired, bool Blocked, class M, class T>
struct LaneRows {
  const M* values;  ///< Of stream 0, from the lane's first row.
  const M* constants;
  const T* x;  ///< From the lane's first row.
  Word stride;
  Word bit;
  T sums[rows_per_lane];
  int starts[rows_per_lane];  ///< If `Blocked`: each row's block start, from the lane's first row.

  /// All of a batch's loads are issued before any is used.
  template <Group Kind, int Batch>
  __device__ __forceinline__ void add_batch(const Segment* segments) {
    M factors[Batch][rows_per_lane];
    T operands[Batch][rows_per_lane];
#pragma unroll
    for (int s = 0; s < Batch; ++s) {
      const Segment segment = load_record(segments + s);
      const T* shifted = pinned(x + segment.offset);
      const M* source = Kind == Group::stored ? pinned(values + Index{segment.stream} * stride)
                                              : constants + segment.diagonal;
      const M constant = Kind == Group::stored ? M{} : load<true, Cache::read_only>(source);
#pragma unroll
      for (int r = 0; r < rows_per_lane; ++r) {
        // Both factors of an absent entry are 0, since either of them could be Inf.
        const bool present = Kind == Group::full || (segment.presence.words[r] & bit) != 0;
        const Index row = Index{r} * warp_size;
        if constexpr (Kind == Group::stored) {
          factors[s][r] = present ? load<true, Cache::streaming>(source + row) : M{};
        } else {
          factors[s][r] = present ? constant : M{};
        }
        operands[s][r] =
            present ? load<Paired, Cache::read_only>(shifted + (Blocked ? starts[r] : row)) : T{};
      }
    }
#pragma unroll
    for (int s = 0; s < Batch; ++s) {
#pragma unroll
      for (int r = 0; r < rows_per_lane; ++r) {
        sums[r] = multiply_add(factors[s][r], operands[s][r], sums[r]);
      }
    }
  }

  /// Adds `count` segments in batches, and what is left over in batches of half the size.
  template <Group Kind, int Batch>
  __device__ __forceinline__ void add(const Segment*& segments, int count) {
#pragma unroll 1
    for (; count >= Batch; count -= Batch, segments += Batch) add_batch<Kind, Batch>(segments);
    if constexpr (Batch > 1) add<Kind, Batch / 2>(segments, count);
  }
};

__host__ __device__ constexpr int batch_of(Index bytes_per_row) {
  return static_cast<int>(smaller(larger(batch_bytes / bytes_per_row, 1), 4));
}

/// Sets the lane's rows of A x.
template <bool Paired, bool Blocked, class M, class T>
__device__ __forceinline__ void multiply_tile(const DiagonalView<M>& a, const Tile& tile,
                                              const T* x, Index first_row, int lane,
                                              T (&sums)[rows_per_lane]) {
  LaneRows<Paired, Blocked, M, T> rows{pinned(a.values + tile.first_value + lane),
                                       a.constants,
                                       pinned(x + first_row),
                                       tile.stride,
                                       1U << lane,
                                       {},
                                       {}};
  if constexpr (Blocked) {
#pragma unroll
    for (int r = 0; r < rows_per_lane; ++r) {
      rows.starts[r] =
          static_cast<int>(block_start(first_row + Index{r} * warp_size, a.block) - first_row);
    }
  }
  const Segment* segments = a.segments + tile.first_segment;
  rows.template add<Group::stored, batch_of(sizeof(M) + sizeof(T))>(segments, tile.stored);
  if constexpr (!Blocked) {
    rows.template add<Group::full, batch_of(sizeof(T))>(segments, tile.full);
    rows.template add<Group::gapped, 1>(segments, tile.gapped);
  }
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) sums[r] = rows.sums[r];
}

}  // namespace slant::kernels::cuda
