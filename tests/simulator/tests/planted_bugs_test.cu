// Each check meets a planted bug; where it could be too eager, it meets the repaired code too.
#undef NDEBUG
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "in_simulator.hpp"

namespace slant::simulator::test {

class PlantedBug : public InSimulator {
protected:
  const DeviceArray<int> array{counting<int>(128)};
  int* const data = array.data();
};

__global__ void copy_ints(const int* from, int* to) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

TEST_F(PlantedBug, GlobalAccessOutOfBounds) {
  const DeviceArray<int> small(100);
  EXPECT_STOPS(
      "out of bounds: offset 400 of an allocation of 400 bytes, in a write of 4 bytes.*"
      "kernel slant::simulator::test::copy_ints\\(int const\\*, int\\*\\).*"
      "thread \\(36,0,0\\) of block \\(1,0,0\\).*st.global",
      copy_ints<<<2, 64>>>(data, small.data()));
  EXPECT_FAULT("out of bounds: offset -4 .* read", 0, copy_ints<<<1, 1>>>(data - 1, data));
  EXPECT_FAULT("null pointer", 0, copy_ints<<<1, 1>>>(nullptr, data));
  EXPECT_FAULT("far from any allocation", 0, copy_ints<<<1, 1>>>(data + (1 << 28), data));
}

__global__ void index_shared(int* out, int index) {
  __shared__ int first[32], second[32];
  first[threadIdx.x] = second[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = first[index] + second[31 - threadIdx.x];
}

__global__ void fill_dynamic_shared(int* out) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = dynamic[0];
}

TEST_F(PlantedBug, SharedAccessOutOfBounds) {
  EXPECT_FAULT("offset 128 of shared variable .*first of 128 bytes", 0,
               index_shared<<<1, 32>>>(data, 32));
  EXPECT_FAULT("offset -4 of shared variable .*first", 0, index_shared<<<1, 32>>>(data, -1));
  EXPECT_FAULT("far from any shared variable", 0, index_shared<<<1, 32>>>(data, 1 << 28));
  EXPECT_FAULT("dynamic shared memory of 64 bytes", 16, fill_dynamic_shared<<<1, 32, 64>>>(data));
}

struct Offsets {
  int values[16];
};

__global__ void index_parameter(int* out, int index, const __grid_constant__ Offsets offsets) {
  *out = offsets.values[index];
}

__global__ void index_local(int* out, int index) {
  int values[16];
  for (int i = 0; i < 16; ++i) values[i] = out[i];
  *out = values[index];
}

TEST_F(PlantedBug, ParameterOrLocalAccessOutOfBounds) {
  EXPECT_FAULT("out of bounds.*kernel's parameters", 0, index_parameter<<<1, 1>>>(data, 16, {}));
  EXPECT_FAULT("out of bounds.*local memory", 0, index_local<<<1, 1>>>(data, 16));
}

__global__ void copy_vector(const int* from, int* to) {
  *reinterpret_cast<int4*>(to) = *reinterpret_cast<const int4*>(from);
}

__global__ void write_shared(int* out, std::size_t byte_stride) {
  __shared__ int slots[8];
  *reinterpret_cast<int*>(reinterpret_cast<char*>(slots) + threadIdx.x * byte_stride) = 1;
  __syncthreads();
  out[threadIdx.x] = slots[threadIdx.x];
}

TEST_F(PlantedBug, MisalignedAccess) {
  EXPECT_FAULT("misaligned address, in a read of 16 bytes", 0,
               copy_vector<<<1, 1>>>(data + 2, data + 8));
  EXPECT_FAULT("misaligned address, in a write of 4 bytes", 1, write_shared<<<1, 2>>>(data, 6));
}

TEST_F(PlantedBug, VectorAccessThatEndsOutOfBounds) {
  const DeviceArray<int> small(7);
  EXPECT_FAULT("out of bounds: offset 16 ", 0, copy_vector<<<1, 1>>>(small.data() + 4, data));
}

TEST_F(PlantedBug, UseAfterFree) {
  int* const freed = DeviceArray<int>(32).data();
  const DeviceArray<int> same_size(32);
  EXPECT_FAULT("use after free", 0, copy_ints<<<1, 32>>>(freed, data));
  EXPECT_STOPS("use after free.*cudaFree", cudaFree(freed));
  EXPECT_STOPS("use after free.*copy_ints", cudaFreeAsync(same_size.data(), nullptr),
               copy_ints<<<1, 32>>>(same_size.data(), data));
}

TEST_F(PlantedBug, FreeOfTheWrongPointer) {
  EXPECT_STOPS("not the start of a device allocation", cudaFree(data + 1));
  EXPECT_STOPS("not the start of a pinned allocation", cudaFreeHost(data));
}

TEST_F(PlantedBug, HostAccessToDeviceMemory) {
  EXPECT_STOPS("host access to device memory", std::printf("%d", *data));
  EXPECT_STOPS("host access to device memory", *static_cast<volatile int*>(data) = 1);
}

TEST_F(PlantedBug, HostPointerInAKernel) {
  std::vector<int> host(32);
  EXPECT_FAULT("host pointer", 0, copy_ints<<<1, 32>>>(host.data(), data));
}

TEST_F(PlantedBug, BadCopies) {
  std::vector<int> host(200);
  EXPECT_STOPS("out of bounds.*a copy of 800 bytes",
               cudaMemcpy(data, host.data(), 800, cudaMemcpyDefault));
  EXPECT_STOPS("calls the device pointer .* host memory",
               cudaMemcpy(host.data(), data, 4, cudaMemcpyHostToDevice));
  EXPECT_STOPS("host pointer.*a copy", cudaMemcpy(host.data(), data, 4, cudaMemcpyDeviceToDevice));
  EXPECT_STOPS("overlap", cudaMemcpy(data, data + 1, 8, cudaMemcpyDeviceToDevice));
  EXPECT_STOPS("out of bounds.*a memset", cudaMemset(data, 0, 513));
  EXPECT_STOPS("out of bounds.*host_view", host_view(data, 513));
}

enum class Barrier { none, warp, half_warp, block };

__device__ void synchronise(Barrier barrier) {
  if (barrier == Barrier::warp) __syncwarp();
  if (barrier == Barrier::half_warp) __syncwarp(threadIdx.x % 32 < 16 ? 0xffff : 0xffff0000);
  if (barrier == Barrier::block) __syncthreads();
}

// Each thread writes its slot, reads its partner's, and writes its own again.
__global__ void exchange(int* out, unsigned distance, Barrier first, Barrier second) {
  __shared__ int slots[64];
  slots[threadIdx.x] = out[threadIdx.x];
  synchronise(first);
  out[threadIdx.x] = slots[threadIdx.x ^ distance];
  synchronise(second);
  slots[threadIdx.x] = 0;
}

TEST_F(PlantedBug, SharedRaceBetweenWarps) {
  EXPECT_FAULT("race in shared memory with a read by thread \\(0,0,0\\)", 32,
               exchange<<<1, 64>>>(data, 32, Barrier::warp, Barrier::block));
  EXPECT_FAULT("race in shared memory", 32,
               exchange<<<1, 64>>>(data, 32, Barrier::block, Barrier::warp));
  exchange<<<1, 64>>>(data, 32, Barrier::block, Barrier::block);
  EXPECT_EQ(array.to_host()[1], 33);
}

TEST_F(PlantedBug, SharedRaceInAWarp) {
  EXPECT_FAULT("race in shared memory with a write", 0,
               exchange<<<1, 64>>>(data, 1, Barrier::none, Barrier::warp));
  EXPECT_FAULT("race in shared memory with a read", 0,
               exchange<<<1, 64>>>(data, 1, Barrier::warp, Barrier::none));
  EXPECT_FAULT("race in shared memory", 0,
               exchange<<<1, 64>>>(data, 16, Barrier::half_warp, Barrier::warp));
  exchange<<<1, 64>>>(data, 16, Barrier::warp, Barrier::warp);
  exchange<<<1, 64>>>(data, 8, Barrier::half_warp, Barrier::half_warp);
  EXPECT_EQ(array.to_host()[0], 24);
}

TEST_F(PlantedBug, LanesThatWriteOneWordRaceEvenWithOneValue) {
  EXPECT_FAULT("race in shared memory with a write", 1, write_shared<<<1, 2>>>(data, 0));
  write_shared<<<1, 2>>>(data, sizeof(int));
  EXPECT_EQ(array.to_host()[0], 1);
}

__global__ void all_read_then_one_writes(int* data, unsigned writer) {
  data[1 + threadIdx.x] = data[0];
  __syncwarp();
  if (threadIdx.x == writer) data[0] = -1;
}

TEST_F(PlantedBug, WriteAfterManyReads) {
  EXPECT_FAULT("race in global memory", 32, all_read_then_one_writes<<<1, 64>>>(data, 0));
  EXPECT_FAULT("race in global memory with a read", 63,
               all_read_then_one_writes<<<1, 64>>>(data, 63));
}

TEST_F(PlantedBug, GlobalRaceBetweenBlocks) {
  EXPECT_STOPS(
      "race in global memory with a write by thread \\(0,0,0\\) of block \\(0,0,0\\).*block "
      "\\(1,0,0\\)",
      copy_ints<<<2, 32>>>(data, data + 32));
  EXPECT_FAULT("race in global memory with a read", 0, copy_ints<<<2, 32>>>(data + 32, data));
}

__global__ void write_words_then_bytes(int* words, unsigned shift) {
  words[threadIdx.x] = 0;
  __threadfence_block();
  reinterpret_cast<char*>(words)[4 * ((threadIdx.x + shift) % 32) + 3] = 1;
}

__global__ void write_bytes(int* words) {
  reinterpret_cast<char*>(words)[threadIdx.x] = 1;
}

TEST_F(PlantedBug, RaceBetweenAccessesOfDifferentWidths) {
  EXPECT_FAULT("race in global memory", 0, write_words_then_bytes<<<1, 32>>>(data, 1));
  write_words_then_bytes<<<1, 32>>>(data, 0);
  write_bytes<<<1, 64>>>(data);
  EXPECT_EQ(array.to_host()[0], 0x01010101);
}

__global__ void count_and_peek(int* data, bool peek_is_volatile) {
  atomicAdd(data, 1);
  data[1 + threadIdx.x] = peek_is_volatile ? *static_cast<volatile int*>(data) : __ldcg(data);
}

TEST_F(PlantedBug, PlainReadOfAnAtomic) {
  EXPECT_FAULT("race in global memory", 0, count_and_peek<<<1, 32>>>(data, false));
  count_and_peek<<<1, 64>>>(data, true);
  EXPECT_EQ(array.to_host()[0], 64);
}

__global__ void write_then_load_read_only(int* written, const int* loaded) {
  written[threadIdx.x] = 1;
  __syncthreads();
  written[32 + threadIdx.x] = __ldg(loaded + threadIdx.x);
}

TEST_F(PlantedBug, ReadOnlyLoadOfWhatTheKernelWrote) {
  EXPECT_FAULT("read-only load of memory that thread .* wrote", 0,
               write_then_load_read_only<<<1, 32>>>(data, data));
}

__global__ void publish(int* data, bool fenced) {
  data[1 + blockIdx.x] = 5;
  if (fenced) __threadfence();
  if (atomicAdd(data, 1) == 1) data[3] = data[1] + data[2];
}

TEST_F(PlantedBug, PublishingWithoutAFence) {
  EXPECT_FAULT("race in global memory", 0, publish<<<2, 1>>>(data, false));
  publish<<<2, 1>>>(data, true);
  EXPECT_EQ(array.to_host()[3], 10);
}

__global__ void barrier_in_a_branch(int* out, unsigned takers) {
  if (threadIdx.x < takers) __syncthreads();
  out[threadIdx.x] = 1;
  __syncthreads();
}

TEST_F(PlantedBug, BarrierThatSomeThreadsMiss) {
  EXPECT_FAULT("miss a barrier", 32, barrier_in_a_branch<<<1, 64>>>(data, 32));
  EXPECT_FAULT("miss a barrier", 5, barrier_in_a_branch<<<1, 32>>>(data, 5));
}

__global__ void shuffle_in_a_branch(int* out, unsigned mask, bool others_stay) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_down_sync(mask, out[threadIdx.x], 8);
  if (others_stay) __syncthreads();
}

__global__ void warp_barrier_in_a_branch() {
  if (threadIdx.x < 16) __syncwarp();
  __syncthreads();
}

TEST_F(PlantedBug, ShuffleThatSomeThreadsMiss) {
  EXPECT_FAULT("miss a shuffle or vote: only lanes 0xffff", 0,
               shuffle_in_a_branch<<<1, 32>>>(data, ~0U, true));
  EXPECT_FAULT("miss a shuffle: lane 16 has exited", 8,
               shuffle_in_a_branch<<<1, 32>>>(data, ~0U, false));
  EXPECT_FAULT("own lane is not in its mask", 8, shuffle_in_a_branch<<<1, 32>>>(data, 0xff, false));
  EXPECT_FAULT("miss a warp barrier", 0, warp_barrier_in_a_branch<<<1, 32>>>());
  shuffle_in_a_branch<<<1, 32>>>(data, 0xffff, true);
  EXPECT_EQ(array.to_host()[7], 15);
  EXPECT_GT(array.to_host()[8], 1 << 30) << "a lane outside the mask must read as poison";
}

__global__ void __launch_bounds__(128) bounded() {}

TEST_F(PlantedBug, LaunchPastTheLimits) {
  EXPECT_STOPS("gridDim.x is 0.*in kernel .*bounded", bounded<<<0, 32>>>());
  EXPECT_STOPS("gridDim.y is 65536.*in kernel .*bounded", bounded<<<dim3(1, 65536), 32>>>());
  EXPECT_STOPS("blockDim.x is 1025", copy_ints<<<1, 1025>>>(data, data));
  EXPECT_STOPS("block size.* is 2048", copy_ints<<<1, dim3(64, 32)>>>(data, data));
  EXPECT_STOPS("block size.* is 129, and must be 1 to 128", bounded<<<1, 129>>>());
  EXPECT_STOPS("dynamic shared memory is 49153", bounded<<<1, 32, 49153>>>());
}

__global__ void unknown_instruction(int* out, bool reach_it) {
  if (reach_it) asm volatile("pmevent 1;");
  *out = 9;
}

__global__ void unknown_modifier(int* out) {
  asm("add.sat.s32 %0, %0, 1;" : "+r"(*out));
}

TEST_F(PlantedBug, UnknownInstructionOrCall) {
  EXPECT_FAULT("unknown instruction", 0, unknown_instruction<<<1, 1>>>(data, true));
  EXPECT_FAULT("unknown instruction.*modifier .sat", 0, unknown_modifier<<<1, 1>>>(data));
  EXPECT_STOPS("unknown call: cudaIpcCloseMemHandle", cudaIpcCloseMemHandle(nullptr));
  EXPECT_STOPS("unknown call: cudaDeviceGetAttribute",
               cudaDeviceGetAttribute(data, cudaDevAttrMaxTexture1DWidth, 0));
  unknown_instruction<<<1, 1>>>(data, false);
  EXPECT_EQ(array.to_host()[0], 9);
}

__global__ void assert_small(const int* values) {
  assert(values[threadIdx.x] < 40);
}

TEST_F(PlantedBug, FailedAssertion) {
  EXPECT_FAULT("assertion failed: values.* < 40", 40, assert_small<<<1, 64>>>(data));
}

__global__ void trap_in(unsigned thread) {
  if (threadIdx.x == thread) __trap();
}

TEST_F(PlantedBug, Trap) {
  EXPECT_FAULT("trapped", 37, trap_in<<<1, 64>>>(37));
}

TEST_F(PlantedBug, LaunchOfAHostFunction) {
  EXPECT_STOPS("not a kernel", cudaLaunchKernel(check, 1, 1, nullptr));
}

TEST_F(PlantedBug, DestroyedEvent) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  check(cudaEventDestroy(event));
  EXPECT_STOPS("event that was destroyed", cudaEventRecord(event));
}

TEST_F(PlantedBug, DestroyedStream) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamDestroy(stream));
  EXPECT_STOPS("stream that was destroyed", bounded<<<1, 1, 0, stream>>>());
}

TEST_F(PlantedBug, WorkThatNobodyWaitsForIsCheckedAtExit) {
  EXPECT_STOPS("null pointer", copy_ints<<<1, 1>>>(nullptr, data), std::exit(0));
}

__global__ void only_first_block_initialises(double* out) {
  __shared__ double slots[2];
  if (blockIdx.x == 0) slots[threadIdx.x] = 1;
  __syncthreads();
  out[blockIdx.x] = slots[threadIdx.x];
}

TEST_F(PlantedBug, FreshMemoryIsPoisoned) {
  EXPECT_TRUE(std::isnan(DeviceArray<float>(3).to_host()[2]));
  EXPECT_TRUE(std::isnan(DeviceArray<double>(3).to_host()[2]));
  const DeviceArray<double> out(2);
  only_first_block_initialises<<<2, 1>>>(out.data());
  EXPECT_EQ(out.to_host()[0], 1);
  EXPECT_TRUE(std::isnan(out.to_host()[1]));
}

__global__ void read_unset_local(double* out, int written, int read) {
  volatile double values[16];
  values[written] = 1;
  *out = values[read];
}

TEST_F(PlantedBug, FreshLocalAndPinnedMemoryIsPoisoned) {
  const DeviceArray<double> out(1);
  read_unset_local<<<1, 1>>>(out.data(), 3, 3);
  EXPECT_EQ(out.to_host()[0], 1);
  read_unset_local<<<1, 1>>>(out.data(), 2, 3);
  EXPECT_TRUE(std::isnan(out.to_host()[0]));

  double* pinned = nullptr;
  check(cudaMallocHost(&pinned, sizeof(double)));
  EXPECT_TRUE(std::isnan(*pinned));
  check(cudaFreeHost(pinned));
}

}  // namespace slant::simulator::test
