#pragma once

#include "common/arithmetic.hpp"
#include "cuda/tuning.cuh"

namespace slant::kernels::cuda {

/// Adds each of the threads' sums over the block, and writes the first `count` of them to
/// out[k * stride]. Every thread of the block must call it, once.
template <int Threads, int N>
__device__ __forceinline__ void write_block_sums(const double (&sums)[N], double* out, Index stride,
                                                 int count = N) {
  constexpr int warps = Threads / warp_size;
  __shared__ double by_warp[N][warps];
#pragma unroll
  for (int k = 0; k < N; ++k) {
    double sum = sums[k];
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      sum += __shfl_down_sync(~0U, sum, distance);
    }
    if (threadIdx.x % warp_size == 0) by_warp[k][threadIdx.x / warp_size] = sum;
  }
  __syncthreads();
  if (static_cast<int>(threadIdx.x) < count) {
    double sum = 0;
#pragma unroll
    for (int warp = 0; warp < warps; ++warp) sum += by_warp[threadIdx.x][warp];
    out[threadIdx.x * stride] = sum;
  }
}

}  // namespace slant::kernels::cuda
