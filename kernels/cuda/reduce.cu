#include "cuda/reduce.cuh"

namespace slant::kernels::cuda {
namespace {

template <int Threads>
__global__ void __launch_bounds__(Threads) add_partials_kernel(Sums sums, unsigned parts) {
  const double* partials = sums.partials + Index{blockIdx.x} * parts;
  double sum[1] = {};
#pragma unroll 8
  for (unsigned part = threadIdx.x; part < parts; part += Threads) sum[0] += partials[part];
  write_block_sums<Threads>(sum, sums.totals + blockIdx.x, 1);
}

}  // namespace

void add_partials(Sums sums, int count, unsigned parts, Queue& queue) {
  constexpr int few = 128;
  constexpr int many = 1024;
  if (parts <= max_parts) {
    queue.launch(add_partials_kernel<few>, count, few, sums, parts);
  } else {
    queue.launch(add_partials_kernel<many>, count, many, sums, parts);
  }
}

}  // namespace slant::kernels::cuda
