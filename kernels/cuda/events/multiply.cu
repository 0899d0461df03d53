// A thread merges each short row and lists the others, for warps and blocks to take.
#include "common/events/operations.hpp"
#include "cuda/events/row_lists.cuh"
#include "cuda/events/slice_sums.cuh"

namespace slant::kernels::cuda {
namespace {

/// Calls `on_product(run, entry of B)` for the products of each column, and then `on_column`.
template <class OnProduct, class OnColumn>
__device__ __forceinline__ void merge_short_row(const ProductPatterns& factors, Index first,
                                                Index last, OnProduct on_product,
                                                OnColumn on_column) {
  Index ends[thread_runs] = {};
  int left[thread_runs] = {};
  int heads[thread_runs];
  const auto head_of = [&](int k) {
    return left[k] > 0 ? __ldg(factors.b.columns + (ends[k] - left[k])) : past_columns;
  };
#pragma unroll
  for (int k = 0; k < thread_runs; ++k) {
    const Run run = run_before(factors, first + k, last);
    ends[k] = run.last;
    left[k] = static_cast<int>(run.length());
    heads[k] = head_of(k);
  }
  while (true) {
    int column = past_columns;
#pragma unroll
    for (const int head : heads) column = min(column, head);
    if (column == past_columns) return;
#pragma unroll
    for (int k = 0; k < thread_runs; ++k) {
      if (heads[k] != column) continue;
      on_product(k, ends[k] - left[k]);
      --left[k];
      heads[k] = head_of(k);
    }
    on_column(column);
  }
}

struct ThreadRow {
  __device__ explicit ThreadRow(const Chunk& chunk)
      : row(chunk.first_row + Index{blockIdx.x} * narrow_block + threadIdx.x),
        exists(row < chunk.first_row + chunk.rows),
        first(exists ? chunk.factors.a.offsets[row] : 0),
        last(exists ? chunk.factors.a.offsets[row + 1] : 0),
        work(work_of(chunk.factors, first, last)) {}

  __device__ bool is_short() const { return last - first <= thread_runs && work <= thread_work; }

  Index row;
  bool exists;
  Index first;
  Index last;
  Index work;
};

__global__ void __launch_bounds__(narrow_block, 8)
    count_kernel(const Chunk chunk, int* counts, const ProductTally* tally) {
  const ThreadRow own(chunk);
  if (!own.exists) return;
  int count = 0;
  if (own.is_short()) {
    merge_short_row(chunk.factors, own.first, own.last, [](int, Index) {}, [&](int) { ++count; });
  } else {
    const auto work = static_cast<float>(own.work);
    const float unmatched = tally->sampled_products == 0
                                ? 1
                                : __fdividef(static_cast<float>(tally->sampled_entries),
                                             static_cast<float>(tally->sampled_products));
    const Index expected = smaller(static_cast<Index>(work * unmatched), chunk.factors.b.cols);
    chunk.lists.add(class_of(chunk, own.last - own.first, own.work, expected), own.row);
  }
  counts[own.row] = count;
}

/// With the rows' lengths known, their classes are exact and nothing overflows.
template <class T>
__global__ void __launch_bounds__(narrow_block, sizeof(T) <= 8 ? 6 : 4)
    fill_kernel(const Chunk chunk, const FillEntries<T> op) {
  const ThreadRow own(chunk);
  if (!own.exists) return;
  Index next = op.offsets[own.row];
  if (!own.is_short()) {
    const Index entries = op.offsets[own.row + 1] - next;
    if (entries > 0)
      chunk.lists.add(class_of(chunk, own.last - own.first, own.work, entries), own.row);
    return;
  }
  T factors[thread_runs];
#pragma unroll
  for (int k = 0; k < thread_runs; ++k)
    factors[k] = own.first + k < own.last ? op.a[own.first + k] : T{};
  T sum = empty_sum<T>();
  merge_short_row(
      chunk.factors, own.first, own.last,
      [&](int k, Index entry) {
        sum = sum + times(factors[k], load<false, Cache::read_only>(op.b + entry));
      },
      [&](int column) {
        if (!op.columns_known) op.columns[next] = column;
        store<true>(op.values + next++, sum);
        sum = empty_sum<T>();
      });
}

/// A group takes a listed row, or a share of a giant one, slice by slice.
template <class T, int Size>
__global__ void __launch_bounds__(Size == warp_size ? narrow_block : Size,
                                  Size == giant_block ? 1 : 3)
    sums_kernel(const Chunk chunk, const FillEntries<T> op, RowClass kind) {
  using Team = Group<Size>;
  using Sums = SliceSums<T, Size>;
  constexpr int shares = Size == giant_block ? giant_shares : 1;
  __shared__ Sums sums[Team::is_warp ? narrow_block / Size : 1];
  const Index size = Index{chunk.lists.size(kind)} * shares;
  for (Index i = Team::number(); i < size; i += Team::count()) {
    const int row = chunk.lists.list(kind)[i / shares];
    const Index start = op.offsets[row];
    const Index entries = op.offsets[row + 1] - start;
    // Every slice reads all the row's runs, so a row with very many takes long slices.
    const bool long_slices =
        shares > 1 || op.factors.a.offsets[row + 1] - op.factors.a.offsets[row] > block_runs;
    const auto last = static_cast<int>(entries * (i % shares + 1) / shares);
    for (auto first = static_cast<int>(entries * (i % shares) / shares); first < last;) {
      const int slice = min(last - first, long_slices ? Sums::longest : Sums::capacity);
      sums[Team::in_block()].compute(op, row, start + first, slice, slice == entries);
      first += slice;
    }
  }
}

void launch(const CountEntries& op, Queue& queue) {
  sample_match_rate(op, queue);
  for_each_chunk(op, queue, [&](const Chunk& chunk) {
    queue.launch(count_kernel, blocks_for(chunk.rows, narrow_block), narrow_block, chunk, op.counts,
                 op.tally);
    find_listed_columns(chunk, {.counts = op.counts, .tally = op.tally}, queue);
  });
}

template <class T>
void launch(const FillEntries<T>& op, Queue& queue) {
  for_each_chunk(op, queue, [&](const Chunk& chunk) {
    queue.launch(fill_kernel<T>, blocks_for(chunk.rows, narrow_block), narrow_block, chunk, op);
    if (!op.columns_known)
      find_listed_columns(chunk, {.offsets = op.offsets, .columns = op.columns}, queue);
    chunk.launch_for(warp_rows, warp_size, queue, sums_kernel<T, warp_size>, op, warp_rows);
    for (const RowClass kind : {block_rows, wide_rows})
      chunk.launch_for(kind, row_block, queue, sums_kernel<T, row_block>, op, kind);
    chunk.launch_for(giant_rows, giant_block, queue, sums_kernel<T, giant_block>, op, giant_rows);
  });
}

}  // namespace

SLANT_RUN_BY_LAUNCH
SLANT_MULTIPLY_OPERATIONS(SLANT_RUN_ON_CUDA)

}  // namespace slant::kernels::cuda
