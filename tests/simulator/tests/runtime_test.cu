// Stream order, counters, planned failures and what the device reports.
#include <string>
#include <thread>

#include "in_simulator.hpp"

namespace slant::simulator::test {

__global__ void set_value(int* value, int to) {
  *value = to;
}

__global__ void copy_value(const int* from, int* to) {
  *to = *from;
}

class Streams : public InSimulator {
protected:
  Streams() {
    check(cudaMallocHost(&pinned, 2 * sizeof(int)));
    pinned[0] = pinned[1] = 0;
    check(cudaStreamCreate(&blocking));
    check(cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking));
    check(cudaEventCreate(&event));
  }
  ~Streams() override {
    cudaEventDestroy(event);
    cudaStreamDestroy(independent);
    cudaStreamDestroy(blocking);
    cudaFreeHost(pinned);
  }

  const DeviceArray<int> device{std::vector{0}};
  int* pinned = nullptr;
  cudaStream_t blocking = nullptr;
  cudaStream_t independent = nullptr;
  cudaEvent_t event = nullptr;
};

TEST_F(Streams, AMissingWaitLeavesTheResultStale) {
  set_value<<<1, 1, 0, independent>>>(device.data(), 7);
  check(cudaMemcpyAsync(pinned, device.data(), sizeof(int), cudaMemcpyDefault, independent));
  check(cudaStreamSynchronize(blocking));
  check(cudaStreamSynchronize(nullptr));
  EXPECT_EQ(*pinned, 0);
  check(cudaStreamSynchronize(independent));
  EXPECT_EQ(*pinned, 7);
}

TEST_F(Streams, AMissingDependencyLetsTheConsumerGoFirst) {
  set_value<<<1, 1, 0, blocking>>>(device.data(), 7);
  copy_value<<<1, 1, 0, independent>>>(device.data(), pinned);
  check(cudaDeviceSynchronize());
  EXPECT_EQ(*pinned, 0);
}

TEST_F(Streams, AnEventOrdersOnlyTheWorkBeforeIt) {
  set_value<<<1, 1, 0, blocking>>>(device.data(), 7);
  check(cudaEventRecord(event, blocking));
  set_value<<<1, 1, 0, blocking>>>(pinned + 1, 8);
  check(cudaStreamWaitEvent(independent, event));
  copy_value<<<1, 1, 0, independent>>>(device.data(), pinned);
  check(cudaStreamSynchronize(independent));
  EXPECT_EQ(pinned[0], 7);
  EXPECT_EQ(pinned[1], 0);
}

TEST_F(Streams, TheNullStreamAndBlockingStreamsWaitForEachOther) {
  set_value<<<1, 1>>>(pinned, 7);
  copy_value<<<1, 1, 0, blocking>>>(pinned, device.data());
  EXPECT_EQ(device.to_host().front(), 7);
}

TEST_F(Streams, APageableSourceIsReadAtOnceAndAPinnedOneLate) {
  int pageable = 5;
  check(cudaMemcpyAsync(device.data(), &pageable, sizeof(int), cudaMemcpyHostToDevice, blocking));
  pageable = 6;
  EXPECT_EQ(device.to_host().front(), 5);
  check(cudaMemcpyAsync(device.data(), pinned, sizeof(int), cudaMemcpyHostToDevice, blocking));
  *pinned = 9;
  EXPECT_EQ(device.to_host().front(), 9);
}

TEST_F(Streams, ACopyToPageableMemoryWaits) {
  int pageable = 0;
  check(cudaMemsetAsync(device.data(), 1, sizeof(int), independent));
  check(cudaMemcpyAsync(&pageable, device.data(), sizeof(int), cudaMemcpyDefault, independent));
  EXPECT_EQ(pageable, 0x01010101);
  EXPECT_EQ(counters().host_waits, 1U);
}

TEST_F(Streams, ElapsedTimeNeedsFinishedEvents) {
  float milliseconds = 0;
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, event, event), cudaErrorInvalidResourceHandle);
  check(cudaEventRecord(event, blocking));
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, event, event), cudaErrorNotReady);
  check(cudaEventSynchronize(event));
  check(cudaEventElapsedTime(&milliseconds, event, event));
  EXPECT_GT(milliseconds, 0);
}

TEST_F(Streams, HostViewFinishesWorkWithoutAWait) {
  set_value<<<1, 1, 0, independent>>>(device.data(), 7);
  EXPECT_EQ(*static_cast<int*>(host_view(device.data(), sizeof(int))), 7);
  EXPECT_EQ(counters().host_waits, 0U);
}

TEST_F(Streams, PointersKnowTheirMemory) {
  const auto type_of = [](const void* pointer) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
  };
  EXPECT_EQ(type_of(device.data()), cudaMemoryTypeDevice);
  EXPECT_EQ(type_of(pinned + 1), cudaMemoryTypeHost);
  EXPECT_EQ(type_of(this), cudaMemoryTypeUnregistered);
}

using Runtime = InSimulator;

TEST_F(Runtime, CountsLaunchesWaitsAllocationsAndCopies) {
  const Counters before = counters();
  {
    const DeviceArray<int> array(counting<int>(10));
    set_value<<<1, 1>>>(array.data(), 1);
    int* pointer = array.data();
    int value = 2;
    void* arguments[] = {static_cast<void*>(&pointer), &value};
    check(cudaLaunchKernel(set_value, 1, 1, arguments));
    EXPECT_EQ(array.to_host().front(), 2);
    EXPECT_EQ(counters().live_bytes, before.live_bytes + 40);
    EXPECT_EQ(counters().live_allocations, before.live_allocations + 1);
  }
  const Counters after = counters();
  EXPECT_EQ(after.launches, 2U);
  EXPECT_EQ(after.host_waits, 3U) << "two copies and a free";
  EXPECT_EQ(after.allocations, 1U);
  EXPECT_EQ(after.live_bytes, before.live_bytes);
  EXPECT_EQ(after.peak_bytes, before.live_bytes + 40);
  EXPECT_EQ(after.bytes_to_device, 40U);
  EXPECT_EQ(after.bytes_to_host, 40U);
}

__global__ void gather(const double* in, int stride, double* out) {
  const int t = static_cast<int>(threadIdx.x);
  const int index = t * stride;
  out[t] = in[index];
}

TEST_F(Runtime, CountsSectorsPerAllocation) {
  const DeviceArray<double> in(1024), out(64);
  const auto loads = [&](int first, int stride) {
    reset_counters();
    gather<<<1, 64>>>(in.data() + first, stride, out.data());
    const Accesses counted = traffic(in.data() + 100).loads;
    return std::vector{counted.requests, counted.sectors, counted.fewest_sectors};
  };
  using Counts = std::vector<std::uint64_t>;
  EXPECT_EQ(loads(0, 1), (Counts{2, 16, 16}));
  EXPECT_EQ(loads(63, -1), (Counts{2, 16, 16}));
  EXPECT_EQ(loads(1, 1), (Counts{2, 18, 16}));
  EXPECT_EQ(loads(0, 0), (Counts{2, 2, 2}));
  EXPECT_EQ(loads(0, 8), (Counts{2, 64, 16}));
  EXPECT_EQ(counters().loads.sectors, 64U);
  EXPECT_EQ(counters().stores.sectors, 16U);

  const AllocationTraffic newest = traffic_by_allocation().back();
  EXPECT_EQ(newest.pointer, out.data());
  EXPECT_EQ(newest.bytes, out.bytes());
  EXPECT_EQ(newest.traffic.stores.requests, 2U);
  EXPECT_EQ(newest.traffic.loads.requests, 0U);
}

__global__ void prefetch_anything(const int* pointer) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(pointer));
}

TEST_F(Runtime, PrefetchesNeitherFaultNorCount) {
  prefetch_anything<<<1, 32>>>(nullptr);
  EXPECT_EQ(counters().loads.requests, 0U);
}

TEST_F(Runtime, FailsTheNthAllocationOnce) {
  fail_allocation(2);
  const DeviceArray<int> first(1);
  void* pointer = nullptr;
  EXPECT_EQ(cudaMalloc(&pointer, 4), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorMemoryAllocation);
  EXPECT_STREQ(cudaGetErrorString(cudaGetLastError()), "out of memory");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_NO_THROW(DeviceArray<int>(1));
}

TEST_F(Runtime, HasTheMemoryOfAnH100) {
  constexpr std::size_t gib = std::size_t{1} << 30;
  const DeviceArray<char> untouched(70 * gib);
  std::size_t free_bytes = 0, total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  EXPECT_EQ(total_bytes, 80 * gib);
  EXPECT_EQ(free_bytes, 10 * gib);
  EXPECT_THROW(DeviceArray<char>(11 * gib), std::runtime_error);
}

TEST_F(Runtime, ReportsASimulatedH100) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, 0));
  EXPECT_NE(std::string(card.name).find("simulated"), std::string::npos);
  EXPECT_EQ(card.major, 9);
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  EXPECT_EQ(multiprocessors, 132);
  EXPECT_EQ(cudaSetDevice(1), cudaErrorInvalidDevice);
}

// Needs more than the 64 registers that a block of 1024 threads can give each.
__global__ void hold_many_values(volatile double* values) {
  double held[60];
  for (double& value : held) value = values[0];
  for (const double value : held) values[1] = value;
}

TEST_F(Runtime, RegistersAndSharedMemoryLimitOccupancy) {
  const auto occupancy = [](auto kernel, std::size_t shared_bytes) {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 256, shared_bytes));
    return blocks;
  };
  EXPECT_EQ(occupancy(copy_value, 0), 8);
  EXPECT_EQ(occupancy(copy_value, 100'000), 0);
  check(cudaFuncSetAttribute(copy_value, cudaFuncAttributeMaxDynamicSharedMemorySize, 100'000));
  EXPECT_EQ(occupancy(copy_value, 100'000), 2);

  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, hold_many_values));
  EXPECT_GE(attributes.numRegs, 120);
  EXPECT_LE(occupancy(hold_many_values, 0), 2);
  EXPECT_STOPS("launch bounds and registers", hold_many_values<<<1, 1024>>>(nullptr));
}

TEST_F(Runtime, ServesSeveralHostThreadsAtOnce) {
  std::vector<std::jthread> threads(4);
  for (int id = 0; id < 4; ++id) {
    threads[id] = std::jthread([id] {
      for (int round = 0; round < 200; ++round) {
        const DeviceArray<int> value(1);
        set_value<<<1, 1, 0, cudaStreamPerThread>>>(value.data(), 1000 * id + round);
        ASSERT_EQ(value.to_host().front(), 1000 * id + round);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(counters().launches, 800U);
}

}  // namespace slant::simulator::test
