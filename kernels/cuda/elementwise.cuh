#pragma once

// The `run` of operations that are a function of one index.

#include "cuda/block_sums.cuh"
#include "cuda/launch.cuh"

namespace slant::kernels::cuda {

template <class Operation>
__global__ void __launch_bounds__(vector_threads, vector_blocks)
    for_each_kernel(const __grid_constant__ Operation op) {
  const Index i = Index{blockIdx.x} * vector_threads + threadIdx.x;
  if (i < op.size && !skips(op)) op(i);
}

/// Those that walk a matrix's rows, or take many sums, need more registers.
template <class Operation>
__global__ void __launch_bounds__(vector_threads, vector_blocks / 2)
    sum_kernel(const __grid_constant__ Operation op) {
  if (skips(op)) return;
  double sums[Operation::sum_count];
  start_sums<Operation>(sums);
  const Index step = Index{gridDim.x} * vector_threads;
  constexpr int in_flight = requires { op.a; } ? 1 : Operation::sum_count > 3 ? 2 : 4;
#pragma unroll in_flight
  for (Index i = Index{blockIdx.x} * vector_threads + threadIdx.x; i < op.size; i += step) {
    op(i, sums);
  }
  finish_sums<vector_threads>(op, sums);
}

template <class Operation>
int run(const Operation& operation, cudaStream_t stream) {
  Queue queue{stream};
  if constexpr (Summing<Operation>) {
    queue.launch(sum_kernel<Operation>, parts_for(operation.size, 4 * vector_threads),
                 vector_threads, operation);
  } else if (operation.size > 0) {
    const unsigned blocks = blocks_for(operation.size, vector_threads);
    queue.launch(for_each_kernel<Operation>, blocks, vector_threads, operation);
  }
  return queue.status;
}

}  // namespace slant::kernels::cuda
