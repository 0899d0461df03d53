#include "cuda/launch.cuh"
#include "cuda/reduce.cuh"

namespace slant::kernels::cuda {
namespace {

/// Block (x, y) takes part x of the dots with basis vectors [y, y + 1) * dots_per_block.
template <class T>
__global__ void __launch_bounds__(vector_threads) project_kernel(const Project<T> op) {
  if (!op.projections.runs(op.pass)) return;
  const auto first = static_cast<int>(blockIdx.y) * dots_per_block;
  const int vectors = min(dots_per_block, op.projections.count + 1 - first);
  const T* w = op.basis[op.projections.count];

  Wide<T> dots[dots_per_block] = {};
  const Index step = Index{gridDim.x} * vector_threads;
  for (Index i = Index{blockIdx.x} * vector_threads + threadIdx.x; i < op.basis.size; i += step) {
    T v[dots_per_block];
#pragma unroll
    for (int k = 0; k < dots_per_block; ++k) {
      v[k] = k < vectors ? load<true, Cache::read_only>(op.basis[first + k] + i) : T{};
    }
    const auto element = convert<Wide<T>>(load<true, Cache::read_only>(w + i));
#pragma unroll
    for (int k = 0; k < dots_per_block; ++k) {
      dots[k] = multiply_add(conjugate(convert<Wide<T>>(v[k])), element, dots[k]);
    }
  }

  double sums[dots_per_block * components<T>];
  memcpy(sums, dots, sizeof(sums));
  double* partials = op.partials + Index{first} * components<T> * gridDim.x + blockIdx.x;
  write_block_sums<vector_threads>(sums, partials, gridDim.x, vectors * components<T>);
}

template <class T>
__global__ void __launch_bounds__(vector_threads, vector_blocks)
    subtract_kernel(const Subtract<T> op) {
  constexpr int count = elements_per_thread<T>;
  const int terms = op.terms();
  const Real<T> scale = op.scale();
  T* w = op.basis[op.projections.count];

  double remaining[1] = {};
  const Index step = Index{gridDim.x} * elements_per_block<T>;
  for (Index first = Index{blockIdx.x} * elements_per_block<T> + threadIdx.x; first < op.basis.size;
       first += step) {
    const auto element = [&](const T* vector, int e) {
      const Index i = first + Index{e} * vector_threads;
      return i < op.basis.size ? load<true>(vector + i) : T{};
    };
    T rest[count];
#pragma unroll
    for (int e = 0; e < count; ++e) rest[e] = element(w, e);
#pragma unroll 2
    for (int k = 0; k < terms; ++k) {
      const T weight = -convert<T>(op.projections.dot(op.pass, k));
#pragma unroll
      for (int e = 0; e < count; ++e)
        rest[e] = multiply_add(weight, element(op.basis[k], e), rest[e]);
    }
#pragma unroll
    for (int e = 0; e < count; ++e) {
      const Index i = first + Index{e} * vector_threads;
      if (i < op.basis.size) store<true>(w + i, multiply_add(scale, rest[e], T{}));
      remaining[0] = add_real_dot(rest[e], rest[e], remaining[0]);
    }
  }
  if (op.pass == Pass::first)
    write_block_sums<vector_threads>(remaining, op.partials + blockIdx.x, 1);
}

template <class T>
void launch(const Project<T>& op, Queue& queue) {
  const int vectors = op.projections.count + 1;
  const dim3 grid(parts_for(op.basis.size, elements_per_block<T>),
                  blocks_for(vectors, dots_per_block));
  queue.launch(project_kernel<T>, grid, vector_threads, op);
  add_partials({op.partials, op.projections.dots(op.pass)}, vectors * components<T>, grid.x, queue);
}

template <class T>
void launch(const Subtract<T>& op, Queue& queue) {
  const unsigned parts = parts_for(op.basis.size, elements_per_block<T>);
  queue.launch(subtract_kernel<T>, parts, vector_threads, op);
  if (op.pass == Pass::first) {
    add_partials({op.partials, op.projections.remaining()}, 1, parts, queue);
  }
}

}  // namespace

SLANT_RUN_BY_LAUNCH
SLANT_GRAM_SCHMIDT_OPERATIONS(SLANT_RUN_ON_CUDA)

}  // namespace slant::kernels::cuda
