#pragma once

// The `run` of operations that are a function of one index.

#include "cuda/launch.cuh"
#include "cuda/reduce.cuh"

namespace slant::kernels::cuda {

template <class Operation>
__global__ void __launch_bounds__(vector_threads, vector_blocks)
    for_each_kernel(const __grid_constant__ Operation op) {
  const Index i = Index{blockIdx.x} * vector_threads + threadIdx.x;
  if (i < op.size) op(i);
}

template <class Operation>
__global__ void __launch_bounds__(vector_threads, vector_blocks)
    sum_kernel(const __grid_constant__ Operation op) {
  double sums[Operation::sum_count] = {};
  const Index step = Index{gridDim.x} * vector_threads;
#pragma unroll 4
  for (Index i = Index{blockIdx.x} * vector_threads + threadIdx.x; i < op.size; i += step) {
    op(i, sums);
  }
  write_block_sums<vector_threads>(sums, op.sums.partials + blockIdx.x, gridDim.x);
}

template <class Operation>
int run(const Operation& operation, cudaStream_t stream) {
  Queue queue{stream};
  if constexpr (Summing<Operation>) {
    const unsigned parts = parts_for(operation.size, vector_threads);
    if (parts > 0) queue.launch(sum_kernel<Operation>, parts, vector_threads, operation);
    add_partials(operation.sums, Operation::sum_count, parts, queue);
  } else if (operation.size > 0) {
    const unsigned blocks = blocks_for(operation.size, vector_threads);
    queue.launch(for_each_kernel<Operation>, blocks, vector_threads, operation);
  }
  return queue.status;
}

}  // namespace slant::kernels::cuda
