#pragma once

// Set-up's passes over CSR rows, where a warp does together what one lane would do badly.

#include "cuda/elementwise.cuh"

namespace slant::kernels::cuda {

/// As `OneThread`, for the lanes of a warp.
struct WholeWarp {
  static constexpr int size = warp_size;

  __device__ __forceinline__ static int place() { return static_cast<int>(threadIdx.x % size); }
  __device__ __forceinline__ static bool any(bool own) { return __any_sync(~0U, own) != 0; }
};

/// A lane takes a short row. It would wait for memory at each entry of a long one.
template <class Column>
__global__ void __launch_bounds__(vector_threads, vector_blocks)
    mark_diagonals_kernel(const __grid_constant__ MarkDiagonals op) {
  constexpr Index longest_short_row = 64;
  if (op.skips()) return;
  const auto* columns = static_cast<const Column*>(op.csr.columns.data);
  const Index row = Index{blockIdx.x} * vector_threads + threadIdx.x;
  const bool is_long =
      row < op.size && op.csr.offsets[row + 1] - op.csr.offsets[row] > longest_short_row;
  Word long_rows = __ballot_sync(~0U, is_long);
  if (row < op.size && !is_long) op.mark<OneThread>(row, columns);
  for (; long_rows != 0; long_rows &= long_rows - 1) {
    op.mark<WholeWarp>(row - WholeWarp::place() + __ffs(static_cast<int>(long_rows)) - 1, columns);
  }
}

/// A run of rows without strays moves as it is, so the warp copies it in coalesced accesses.
template <class M>
__global__ void __launch_bounds__(vector_threads, vector_blocks)
    split_entries_kernel(const __grid_constant__ SplitEntries<M> op) {
  const CsrPattern& csr = op.rule.csr;
  const int lane = WholeWarp::place();
  const Index row = Index{blockIdx.x} * vector_threads + threadIdx.x;
  const bool is_whole = row < csr.rows && op.strays_above[row + 1] == op.strays_above[row];
  Word whole_rows = __ballot_sync(~0U, is_whole);
  if (is_whole) {
    op.kept.offsets[row] = csr.offsets[row] - op.strays_above[row];
  } else if (row < op.size) {
    op(row);
  }
  while (whole_rows != 0) {
    const Index first_row = row - lane + __ffs(static_cast<int>(whole_rows)) - 1;
    const Word later_runs = whole_rows & (whole_rows + (whole_rows & (0U - whole_rows)));
    const Index end = csr.offsets[first_row + __popc(whole_rows ^ later_runs)];
    const Index strays = op.strays_above[first_row];
    for (Index entry = csr.offsets[first_row] + lane; entry < end; entry += warp_size) {
      const auto column = static_cast<int>(csr.columns[entry]);
      const M value = op.values[entry];
      op.kept.columns[entry - strays] = column;
      op.kept.values[entry - strays] = value;
    }
    whole_rows = later_runs;
  }
}

inline void launch_by_warps(const MarkDiagonals& op, Queue& queue) {
  queue.launch(op.csr.columns.wide ? mark_diagonals_kernel<Index> : mark_diagonals_kernel<int>,
               blocks_for(op.size, vector_threads), vector_threads, op);
}

template <class M>
void launch_by_warps(const SplitEntries<M>& op, Queue& queue) {
  queue.launch(split_entries_kernel<M>, blocks_for(op.size, vector_threads), vector_threads, op);
}

}  // namespace slant::kernels::cuda
