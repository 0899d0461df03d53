#pragma once

// A row's columns, by a bitmap in shared memory that slides along the row. It cannot overflow.

#include "cuda/events/runs.cuh"
#include "cuda/events/tuning.cuh"

namespace slant::kernels::cuda {

template <int Size>
class Bitmap {
public:
  /// Returns the number of distinct columns in the range. Writes them if `out` is not null.
  __device__ __forceinline__ int find_columns(const ProductPatterns& factors, Index row,
                                              ColumnRange range, int* out) {
    int count = 0;
    for (int low = range.low; low <= range.high;) {
      const int span = min(range.high - low, bitmap_words * 32 - 1) + 1;
      const int words = (span + 31) / 32;
      for (int k = Team::rank(); k < words; k += Size) words_[k] = 0;
      if (Team::rank() == 0) next_column_ = past_columns;
      __syncthreads();
      mark(factors, row, {low, low + span - 1});
      __syncthreads();
      const int next = next_column_;
      count += read(low, words, out != nullptr ? out + count : nullptr);
      low = next;
    }
    return count;
  }

private:
  using Team = Group<Size>;

  /// Also finds the first column beyond the window, so that empty stretches cost nothing.
  __device__ __forceinline__ void mark(const ProductPatterns& factors, Index row,
                                       ColumnRange window) {
    int beyond = past_columns;
    const Index last = factors.a.offsets[row + 1];
    for (Index entry = factors.a.offsets[row]; entry < last; entry += Size) {
      const Run whole = run_before(factors, entry + Team::rank(), last);
      const Run part = factors.clip(whole, window);
      if (part.last < whole.last) beyond = min(beyond, factors.b.columns[part.last]);
      const int products = batch_.load(part);
#pragma unroll 2
      for (int k = Team::rank(); k < products; k += Size) {
        const int bit = __ldg(factors.b.columns + batch_.entry_of(k)) - window.low;
        atomicOr(words_ + bit / 32, 1U << bit % 32);
      }
    }
    if (beyond != past_columns) atomicMin(&next_column_, beyond);
  }

  __device__ __forceinline__ int read(int low, int words, int* out) {
    const Portion portion = Portion::of<Size>(words);
    int count = 0;
    for (int k = portion.first; k < portion.last; ++k) count += __popc(words_[k]);
    Prefix<int> prefix = Team::scan(count);
    if (out == nullptr) return prefix.total;
    for (int k = portion.first; k < portion.last; ++k) {
      for (Word bits = words_[k]; bits != 0; bits &= bits - 1)
        out[prefix.before++] = low + k * 32 + (__ffs(static_cast<int>(bits)) - 1);
    }
    __syncthreads();
    return prefix.total;
  }

  RunBatch<Size> batch_;
  Word words_[bitmap_words];
  int next_column_;
};

}  // namespace slant::kernels::cuda
