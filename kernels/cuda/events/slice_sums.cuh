#pragma once

// The values of a slice of a row whose columns are known. Each product finds its place by search.

#include "cuda/events/runs.cuh"
#include "cuda/events/tuning.cuh"
#include "cuda/launch.cuh"

namespace slant::kernels::cuda {

template <class T, int Size>
class SliceSums {
public:
  static constexpr int capacity = slice_entries<T, Size>;

  /// Keeps a batch's products below 2^31.
  static constexpr int longest = 1 << 20;

  /// `whole` says that the slice is all of its row.
  __device__ __forceinline__ void compute(const FillEntries<T>& op, Index row, Index first,
                                          int size, bool whole) {
    const bool on_chip = Team::is_warp || size <= capacity;
    const int* columns = on_chip ? columns_ : op.columns + first;
    T* sums = on_chip ? sums_ : op.values + first;
    for (int k = Team::rank(); k < size; k += Size) {
      if (on_chip) columns_[k] = op.columns[first + k];
      sums[k] = empty_sum<T>();
    }
    Team::sync();
    const ColumnRange range{columns[0], columns[size - 1]};
    const Index last = op.factors.a.offsets[row + 1];
    for (Index entry = op.factors.a.offsets[row]; entry < last; entry += Size) {
      const Index own = entry + Team::rank();
      const Run run = run_before(op.factors, own, last);
      const T factor = own < last ? op.a[own] : T{};
      const int products = batch_.load(whole ? run : op.factors.clip(run, range),
                                       [&] { factors_[Team::rank()] = factor; });
      add_batch_to(op, products, columns, size, sums);
    }
    if (on_chip) {
      for (int k = Team::rank(); k < size; k += Size) store<true>(op.values + first + k, sums_[k]);
    }
    Team::sync();
  }

private:
  using Team = Group<Size>;

  struct Term {
    int column;
    T factor;
    T value;
  };

  __device__ __forceinline__ Term fetch(const FillEntries<T>& op, int product, int products) const {
    if (product >= products) return {past_columns, T{}, T{}};
    const int run = batch_.run_of(product);
    const Index entry = batch_.origins[run] + product;
    return {__ldg(op.factors.b.columns + entry), factors_[run],
            load<false, Cache::read_only>(op.b + entry)};
  }

  /// The next round's loads are in flight while this one is added.
  __device__ __forceinline__ void add_batch_to(const FillEntries<T>& op, int products,
                                               const int* columns, int size, T* sums) const {
    Term next = fetch(op, Team::rank(), products);
    for (int first = 0; first < products; first += Size) {
      const Term term = next;
      next = fetch(op, first + Size + Team::rank(), products);
      int place = 0;
      for (int step = 1 << 31 - __clz(size); step > 0; step /= 2)
        place += place + step < size && columns[place + step] <= term.column ? step : 0;
      add_in_order(sums, term.column != past_columns ? place : -1, times(term.factor, term.value),
                   min(products - first, Size));
    }
  }

  /// Threads that meet at a place add one after another, lowest first, and so do the warps.
  static __device__ __forceinline__ void add_in_order(T* sums, int place, T product, int threads) {
    const unsigned below = __match_any_sync(~0U, place) & ((1U << threadIdx.x % warp_size) - 1);
    const int turn = place >= 0 ? __popc(below) : -1;
    for (int warp = 0; warp * warp_size < threads; ++warp) {
      if (Team::rank() / warp_size == warp) {
        for (int now = 0; __any_sync(~0U, turn >= now) != 0; ++now) {
          if (turn == now) sums[place] = sums[place] + product;
          __syncwarp();
        }
      }
      if constexpr (!Team::is_warp) __syncthreads();
    }
  }

  RunBatch<Size> batch_;
  alignas(16) T factors_[Size];
  alignas(16) T sums_[capacity];
  int columns_[capacity];
};

}  // namespace slant::kernels::cuda
