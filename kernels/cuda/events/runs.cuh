#pragma once

#include "common/events/multiply_ops.hpp"
#include "cuda/events/group.cuh"

namespace slant::kernels::cuda {

/// A run for each thread of a group, laid end to end, so that the threads can share the products
/// evenly whatever the runs' lengths. It lives in shared memory.
template <int Size>
struct RunBatch {
  Index origins[Size];  ///< Plus a product's number, its entry of B.
  int starts[Size + 1];

  /// Returns the number of products, which the caller keeps below 2^31. A barrier comes before the
  /// stores and after them; `store_own` adds to them.
  template <class Store>
  __device__ __forceinline__ int load(Run own, Store store_own) {
    const int rank = Group<Size>::rank();
    const Prefix<int> prefix = Group<Size>::scan(static_cast<int>(own.length()));
    origins[rank] = own.first - prefix.before;
    starts[rank] = prefix.before;
    if (rank == 0) starts[Size] = prefix.total;
    store_own();
    Group<Size>::sync();
    return prefix.total;
  }

  __device__ __forceinline__ int load(Run own) {
    return load(own, [] {});
  }

  __device__ __forceinline__ int run_of(int product) const {
    int run = 0;
#pragma unroll
    for (int step = Size / 2; step > 0; step /= 2) run += starts[run + step] <= product ? step : 0;
    return run;
  }

  __device__ __forceinline__ Index entry_of(int product) const {
    return origins[run_of(product)] + product;
  }
};

/// The run of one of A's entries; an empty one from the row's `last` on.
__device__ __forceinline__ Run run_before(const ProductPatterns& factors, Index entry, Index last) {
  return entry < last ? factors.run_of(entry) : Run{0, 0};
}

}  // namespace slant::kernels::cuda
