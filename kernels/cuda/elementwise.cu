#include "cuda/launch.cuh"
#include "cuda/reduce.cuh"

namespace slant::kernels::cuda {
namespace {

template <class Operation>
__global__ void __launch_bounds__(vector_threads)
    for_each_kernel(const __grid_constant__ Operation op) {
  const Index i = Index{blockIdx.x} * vector_threads + threadIdx.x;
  if (i < op.size) op(i);
}

template <class Operation>
__global__ void __launch_bounds__(vector_threads) sum_kernel(const __grid_constant__ Operation op) {
  double sums[Operation::sum_count] = {};
  const Index step = Index{gridDim.x} * vector_threads;
#pragma unroll 4
  for (Index i = Index{blockIdx.x} * vector_threads + threadIdx.x; i < op.size; i += step) {
    op(i, sums);
  }
  write_block_sums<vector_threads>(sums, op.sums.partials + blockIdx.x, gridDim.x);
}

}  // namespace

template <class Operation>
void run(const Operation& operation, cudaStream_t stream) {
  if constexpr (Summing<Operation>) {
    const unsigned parts = parts_for(operation.size, vector_threads);
    if (parts > 0) sum_kernel<<<parts, vector_threads, 0, stream>>>(operation);
    add_partials(operation.sums, Operation::sum_count, parts, stream);
  } else if (operation.size > 0) {
    const unsigned blocks = blocks_for(operation.size, vector_threads);
    for_each_kernel<<<blocks, vector_threads, 0, stream>>>(operation);
  }
}

SLANT_ELEMENTWISE_OPERATIONS(SLANT_RUN_ON_CUDA)

}  // namespace slant::kernels::cuda
