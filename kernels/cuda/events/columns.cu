// Counts or writes the columns of the listed rows of a product, whatever its scalar type.
#include "cuda/events/bitmap.cuh"
#include "cuda/events/pyramid.cuh"
#include "cuda/events/row_lists.cuh"

namespace slant::kernels::cuda {
namespace {

__device__ int* columns_of(const PatternOutput& output, Index row) {
  return output.counts != nullptr ? nullptr : output.columns + output.offsets[row];
}

/// A row that overflows joins the next class, whose kernel runs after this one.
template <int Size>
__global__ void __launch_bounds__(Size == warp_size ? narrow_block : Size, 4)
    pyramid_kernel(const Chunk chunk, const PatternOutput output) {
  using Team = Group<Size>;
  constexpr RowClass kind = Team::is_warp ? warp_rows : block_rows;
  __shared__ Pyramid<Size> pyramids[Team::is_warp ? narrow_block / Size : 1];
  for (Index i = Team::number(), size = chunk.lists.size(kind); i < size; i += Team::count()) {
    const int row = chunk.lists.list(kind)[i];
    const int count =
        pyramids[Team::in_block()].merge_row(chunk.factors, row, columns_of(output, row));
    if (Team::rank() != 0 || output.counts == nullptr) continue;
    const bool overflowed_before = output.counts[row] == overflowed;
    output.counts[row] = count;
    if (count != overflowed) continue;
    chunk.lists.add(Team::is_warp ? block_rows : wide_rows, row);
    if (!overflowed_before) atomic_add(&output.tally->overflowed_rows, 1);
  }
}

__device__ ColumnRange all_columns(const ProductPatterns& factors) {
  return {0, static_cast<int>(factors.b.cols - 1)};
}

template <class Finder>
__global__ void __launch_bounds__(row_block, 4)
    wide_kernel(const Chunk chunk, const PatternOutput output) {
  __shared__ Finder finder;
  for (Index i = blockIdx.x, size = chunk.lists.size(wide_rows); i < size; i += gridDim.x) {
    const int row = chunk.lists.list(wide_rows)[i];
    const int count = finder.find_columns(chunk.factors, row, all_columns(chunk.factors),
                                          columns_of(output, row));
    if (threadIdx.x == 0 && output.counts != nullptr) output.counts[row] = count;
  }
}

/// A block takes a share of the columns. Writing them needs the counts of the shares before it, so
/// a launch without any output notes those first.
__global__ void __launch_bounds__(giant_block, 1)
    giant_kernel(const Chunk chunk, const PatternOutput output) {
  __shared__ Bitmap<giant_block> bitmap;
  const Index cols = chunk.factors.b.cols;
  const int size = chunk.lists.size(giant_rows) * giant_shares;
  for (auto i = static_cast<int>(blockIdx.x); i < size; i += static_cast<int>(gridDim.x)) {
    const int row = chunk.lists.list(giant_rows)[i / giant_shares];
    const int share = i % giant_shares;
    const ColumnRange range{static_cast<int>(cols * share / giant_shares),
                            static_cast<int>(cols * (share + 1) / giant_shares - 1)};
    int* out = output.columns != nullptr ? columns_of(output, row) : nullptr;
    for (int k = i - share; out != nullptr && k < i; ++k) out += chunk.lists.share_counts()[k];
    const int count = bitmap.find_columns(chunk.factors, row, range, out);
    if (threadIdx.x != 0 || out != nullptr) continue;
    chunk.lists.share_counts()[i] = count;
    if (output.counts != nullptr) atomicAdd(output.counts + row, count);
  }
}

/// A block looks at the first rows of its stripe for one whose class depends on the match rate.
__global__ void __launch_bounds__(row_block, 4) sample_kernel(const CountEntries op) {
  __shared__ Pyramid<row_block> pyramid;
  __shared__ int chosen;
  const StreamPattern& a = op.factors.a;
  const Index first_row = a.rows * blockIdx.x / gridDim.x;
  const Index row = first_row + threadIdx.x;
  const Index work = row < a.rows * (blockIdx.x + 1) / gridDim.x
                         ? work_of(op.factors, a.offsets[row], a.offsets[row + 1])
                         : 0;
  const bool suitable = work > least_work(block_rows) && work <= sampled_work;
  const Prefix<int> prefix = Group<row_block>::scan(suitable ? 1 : 0);
  if (prefix.total == 0) return;
  const bool mine = suitable && prefix.before == 0;
  if (mine) chosen = static_cast<int>(row);
  __syncthreads();
  const int entries = pyramid.find_columns(op.factors, chosen, all_columns(op.factors), nullptr);
  if (!mine) return;
  atomic_add(&op.tally->sampled_products, work - (a.offsets[row + 1] - a.offsets[row]));
  atomic_add(&op.tally->sampled_entries, entries);
}

}  // namespace

void find_listed_columns(const Chunk& chunk, const PatternOutput& output, Queue& queue) {
  chunk.launch_for(warp_rows, warp_size, queue, pyramid_kernel<warp_size>, output);
  chunk.launch_for(block_rows, row_block, queue, pyramid_kernel<row_block>, output);
  chunk.launch_for(wide_rows, row_block, queue,
                   chunk.factors.b.cols <= most_bitmap_columns ? wide_kernel<Bitmap<row_block>>
                                                               : wide_kernel<Pyramid<row_block>>,
                   output);
  if (output.counts == nullptr)
    chunk.launch_for(giant_rows, giant_block, queue, giant_kernel, PatternOutput{});
  chunk.launch_for(giant_rows, giant_block, queue, giant_kernel, output);
}

void sample_match_rate(const CountEntries& op, Queue& queue) {
  if (op.products + op.factors.a.entries <= least_work(block_rows)) return;
  queue.launch(sample_kernel, blocks_for(smaller(op.factors.a.rows, sampled_rows), 1), row_block,
               op);
}

Index useful_workspace(const ProductPatterns& factors) {
  return RowLists::bytes_for(factors.a.rows);
}

}  // namespace slant::kernels::cuda
