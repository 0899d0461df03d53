#pragma once

// Rows are grouped by work. The kernel in which a thread takes a row lists the rows that need more,
// and later kernels read the lists' sizes on the device, so the host never waits.

#include "common/events/multiply_ops.hpp"
#include "cuda/events/tuning.cuh"
#include "cuda/launch.cuh"

namespace slant::kernels::cuda {

enum RowClass {
  warp_rows,   ///< A warp's pyramid.
  block_rows,  ///< A block's pyramid.
  wide_rows,   ///< A block, in windows of columns.
  giant_rows,  ///< Several blocks.
  row_classes,
};

/// No row in the class has less work.
SLANT_INLINE constexpr Index least_work(RowClass kind) {
  if (kind == warp_rows) return thread_runs;
  return Index{kind == block_rows ? warp_size : row_block} * pyramid_depth;
}

/// The lists of a chunk of rows, in the workspace.
struct RowLists {
  static constexpr Index giant_ints = 1 + giant_shares;
  static constexpr Index ints_per_row = giant_rows;
  static constexpr Index ints_per_giant = 8 * giant_ints;  ///< Giants get an eighth at most.

  static Index bytes_for(Index rows) {
    const Index ints =
        larger(rows * ints_per_row + most_giants * giant_ints, most_giants * ints_per_giant);
    return (row_classes + ints) * Index{sizeof(int)};
  }

  explicit RowLists(Workspace workspace) : sizes(static_cast<int*>(workspace.memory)) {
    const Index ints = workspace.bytes / Index{sizeof(int)} - row_classes;
    giants = static_cast<int>(smaller(ints / ints_per_giant, most_giants));
    capacity = (ints - giants * giant_ints) / ints_per_row;
  }

  __device__ int* list(RowClass kind) const { return sizes + row_classes + kind * capacity; }
  __device__ int size(RowClass kind) const { return sizes[kind]; }

  /// The entries in each share of each giant row.
  __device__ int* share_counts() const { return list(giant_rows) + giants; }

  /// Neighbours take their places together, with one atomic, and so stay neighbours.
  __device__ void add(RowClass kind, Index row) const {
    const unsigned peers = __match_any_sync(__activemask(), kind);
    const int place = __popc(peers & ((1U << threadIdx.x % warp_size) - 1));
    const int first = place == 0 ? atomicAdd(sizes + kind, __popc(peers)) : 0;
    const int leader = __ffs(static_cast<int>(peers)) - 1;
    list(kind)[__shfl_sync(peers, first, leader) + place] = static_cast<int>(row);
  }

  int* sizes;
  Index capacity;  ///< The rows in a chunk.
  int giants;
};

/// Some rows of a product, whose lists fit the workspace.
struct Chunk {
  ProductPatterns factors;
  RowLists lists;
  Index first_row;
  Index rows;
  Index work;  ///< Of the whole product.

  /// Launches groups of `group` threads for a list, unless no row has the work to be in it.
  template <class... Parameters, class... Arguments>
  void launch_for(RowClass kind, int group, Queue& queue, void (*kernel)(Chunk, Parameters...),
                  Arguments... arguments) const {
    const Index most_rows = smaller(rows, work / least_work(kind));
    const Index groups =
        kind == giant_rows ? smaller(most_rows, lists.giants) * giant_shares : most_rows;
    const int block = group == warp_size ? narrow_block : group;
    if (groups == 0) return;
    queue.launch(kernel, blocks_for(smaller(groups * group, list_threads), block), block, *this,
                 arguments...);
  }
};

template <class Operation, class Body>
void for_each_chunk(const Operation& op, Queue& queue, Body body) {
  const RowLists lists(op.workspace);
  const StreamPattern& a = op.factors.a;
  for (Index first = 0; first < a.rows && queue.status == cudaSuccess; first += lists.capacity) {
    queue.status = cudaMemsetAsync(lists.sizes, 0, row_classes * sizeof(int), queue.stream);
    body(Chunk{op.factors, lists, first, smaller(lists.capacity, a.rows - first),
               op.products + a.entries});
  }
}

/// A row's products and runs. A very long row is not read.
__device__ __forceinline__ Index work_of(const ProductPatterns& factors, Index first, Index last) {
  if (last - first > block_runs) return block_work + 1;
  Index work = last - first;
#pragma unroll 4
  for (Index entry = first; entry < last; ++entry) work += factors.run_of(entry).length();
  return work;
}

/// A pyramid overflows at three quarters of its buffer, so it takes rows expected to fill half.
__device__ __forceinline__ RowClass class_of(const Chunk& chunk, Index runs, Index work,
                                             Index expected_entries) {
  const auto suits = [&](Index capacity, Index most_work) {
    return work <= capacity || (expected_entries <= capacity / 2 && work <= most_work);
  };
  if (suits(Index{warp_size} * pyramid_depth, warp_work)) return warp_rows;
  if (suits(Index{row_block} * pyramid_depth, block_work)) return block_rows;
  // Only so many rows can have such a share of the runs, or of the work, so the list holds them.
  const Index places = chunk.lists.giants / 2;
  const bool giant = runs > block_runs ? runs * places > chunk.factors.a.entries
                                       : work > block_work && work * places > chunk.work;
  return giant ? giant_rows : wide_rows;
}

/// Where the listed rows' results go: their counts, or else their columns.
struct PatternOutput {
  int* counts = nullptr;
  ProductTally* tally = nullptr;
  IndexArray offsets{};
  int* columns = nullptr;
};

void find_listed_columns(const Chunk& chunk, const PatternOutput& output, Queue& queue);
void sample_match_rate(const CountEntries& op, Queue& queue);

}  // namespace slant::kernels::cuda
