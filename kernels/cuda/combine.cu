#include "cuda/launch.cuh"

namespace slant::kernels::cuda {
namespace {

template <bool Paired, class T, int Outputs>
__global__ void __launch_bounds__(vector_threads)
    combine_kernel(const __grid_constant__ Combine<T, Outputs> op) {
  constexpr int count = elements_per_thread<T>;
  const Index first = Index{blockIdx.x} * elements_per_block<T> + threadIdx.x;
  T sums[Outputs][count] = {};
#pragma unroll 2
  for (int term = 0; term < op.terms; ++term) {
    T in[count];
#pragma unroll
    for (int e = 0; e < count; ++e) {
      const Index i = first + Index{e} * vector_threads;
      in[e] = i < op.size ? load<Paired>(op.in[term] + i) : T{};
    }
#pragma unroll
    for (int j = 0; j < Outputs; ++j) {
#pragma unroll
      for (int e = 0; e < count; ++e) {
        sums[j][e] = multiply_add(op.weights[term][j], in[e], sums[j][e]);
      }
    }
  }
#pragma unroll
  for (int j = 0; j < Outputs; ++j) {
#pragma unroll
    for (int e = 0; e < count; ++e) {
      const Index i = first + Index{e} * vector_threads;
      if (i < op.size) store<Paired>(op.out[j] + i, sums[j][e]);
    }
  }
}

template <class T, int Outputs>
void launch(const Combine<T, Outputs>& op, Queue& queue) {
  if (op.size == 0) return;
  bool all_paired = true;
  for (int term = 0; term < op.terms; ++term) all_paired &= is_paired(op.in[term]);
  for (const T* out : op.out) all_paired &= is_paired(out);
  const unsigned blocks = blocks_for(op.size, elements_per_block<T>);
  with_pairing<T>(all_paired, [&](auto paired) {
    queue.launch(combine_kernel<paired.value, T, Outputs>, blocks, vector_threads, op);
  });
}

}  // namespace

SLANT_RUN_BY_LAUNCH
SLANT_COMBINE_OPERATIONS(SLANT_RUN_ON_CUDA)

}  // namespace slant::kernels::cuda
