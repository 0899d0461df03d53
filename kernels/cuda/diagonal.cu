#include "cuda/diagonal_tile.cuh"
#include "cuda/launch.cuh"
#include "cuda/reduce.cuh"

namespace slant::kernels::cuda {
namespace {

constexpr int product_threads = product_warps * warp_size;
constexpr int tiles_per_block = product_warps * tiles_per_warp;

/// Loads the lane's rows of a vector; zeros past the end, and for a vector that is not `used`.
template <bool Paired, Cache Policy, class T>
__device__ __forceinline__ void load_rows(bool used, const T* vector, Index first_row, Index rows,
                                          T (&out)[rows_per_lane]) {
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    const Index row = first_row + Index{r} * warp_size;
    out[r] = used && row < rows ? load<Paired, Policy>(vector + row) : T{};
  }
}

template <bool Paired, class M, class T>
__device__ __forceinline__ void finish_rows(const Product<M, T>& op, Index first_row,
                                            const T (&products)[rows_per_lane], double (&sums)[2]) {
  T x[rows_per_lane];
  T z[rows_per_lane];
  load_rows<Paired, Cache::streaming>(op.z != nullptr, op.z, first_row, op.a.rows, z);
  load_rows<Paired, Cache::read_only>(!is_zero(op.sigma), op.x, first_row, op.a.rows, x);
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    const Index row = first_row + Index{r} * warp_size;
    T y = multiply_add(op.alpha, products[r], T{});
    y = multiply_add(op.beta, z[r], multiply_add(op.sigma, x[r], y));
    if (op.y != nullptr && row < op.a.rows) store<Paired>(op.y + row, y);
    sums[0] = add_real_dot(y, y, sums[0]);
    sums[1] = add_real_dot(z[r], z[r], sums[1]);
  }
}

template <bool Paired, class M, class T>
__device__ __forceinline__ void finish_rows(const Moments<M, T>& op, Index first_row,
                                            const T (&products)[rows_per_lane], double (&sums)[3]) {
  T x[rows_per_lane];
  load_rows<Paired, Cache::read_only>(true, op.x, first_row, op.a.rows, x);
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    const T w = multiply_add(-op.shift, x[r], products[r]);
    const Index row = first_row + Index{r} * warp_size;
    if (op.w != nullptr && row < op.a.rows) store<Paired>(op.w + row, w);
    sums[0] = add_real_dot(x[r], x[r], sums[0]);
    sums[1] = add_real_dot(x[r], w, sums[1]);
    sums[2] = add_real_dot(w, w, sums[2]);
  }
}

template <bool Paired, bool Blocked, template <class, class> class Operation, class M, class T>
__global__ void __launch_bounds__(product_threads, resident_warps / product_warps)
    diagonal_kernel(const Operation<M, T> op) {
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  double sums[Operation<M, T>::sum_count] = {};
  Index tile = Index{blockIdx.x} * tiles_per_block + threadIdx.x / warp_size;
#pragma unroll 1
  for (int i = 0; i < tiles_per_warp && tile * tile_rows < op.a.rows; ++i, tile += product_warps) {
    const Index first_row = tile * tile_rows + lane;
    T products[rows_per_lane];
    multiply_tile<Paired, Blocked>(op.a, load_record(op.a.tiles + tile), op.x, first_row, lane,
                                   products);
    finish_rows<Paired>(op, first_row, products, sums);
  }
  if (op.sums.totals != nullptr) {
    write_block_sums<product_threads>(sums, op.sums.partials + blockIdx.x, gridDim.x);
  }
}

template <class M, class T>
bool all_paired(const Product<M, T>& op) {
  return is_paired(op.x) && is_paired(op.z) && is_paired(op.y);
}

template <class M, class T>
bool all_paired(const Moments<M, T>& op) {
  return is_paired(op.x) && is_paired(op.w);
}

template <template <class, class> class Operation, class M, class T>
void launch(const Operation<M, T>& op, Queue& queue) {
  const unsigned blocks = blocks_for(op.a.tile_count(), tiles_per_block);
  if (blocks > 0) {
    with_pairing<T>(all_paired(op), [&](auto paired) {
      constexpr bool takes_blocks = Operation<M, T>::takes_blocks;
      queue.launch(op.a.block > 1 ? diagonal_kernel<paired.value, takes_blocks, Operation, M, T>
                                  : diagonal_kernel<paired.value, false, Operation, M, T>,
                   blocks, product_threads, op);
    });
  }
  if (op.sums.totals != nullptr) add_partials(op.sums, op.sum_count, blocks, queue);
}

}  // namespace

template <class Operation>
int run(const Operation& operation, cudaStream_t stream) {
  Queue queue{stream};
  launch(operation, queue);
  return queue.status;
}

SLANT_DIAGONAL_OPERATIONS(SLANT_RUN_ON_CUDA)

}  // namespace slant::kernels::cuda
