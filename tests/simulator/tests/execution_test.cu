// Control flow, memory spaces and what threads do together, against plain loops.
#include <algorithm>
#include <cstdio>

#include "device_array.hpp"

namespace slant::simulator::test {

using Execution = OnAnyDevice;
using U64 = unsigned long long;
constexpr unsigned full_warp = 0xffffffff;

template <class Case>
__global__ void run_case(unsigned* results) {
  results[threadIdx.x] = Case::run(threadIdx.x);
}

/// Runs `Case::run` in one block, and compares each thread's result with `expected(thread)`.
template <class Case, class Expected>
void expect_per_thread(unsigned threads, Expected expected) {
  const DeviceArray<unsigned> results(threads);
  run_case<Case><<<1, threads>>>(results.data());
  const std::vector<unsigned> actual = results.to_host();
  for (unsigned t = 0; t < threads; ++t) {
    ASSERT_EQ(actual[t], static_cast<unsigned>(expected(t))) << "thread " << t;
  }
}

__global__ void write_own_index(unsigned* out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned index = block * blockDim.x * blockDim.y * blockDim.z + thread;
  out[index] = index;
}

TEST_F(Execution, ThreeDimensionalGrids) {
  constexpr std::size_t threads = std::size_t{24} * 105;
  const DeviceArray<unsigned> out(threads);
  write_own_index<<<dim3(2, 3, 4), dim3(7, 5, 3)>>>(out.data());
  EXPECT_EQ(out.to_host(), counting<unsigned>(threads));
}

struct Pair {
  double weight;
  short steps;
};

__host__ __device__ __noinline__ Pair collatz(unsigned n, Pair start, unsigned* peak) {
  for (; n > 1; ++start.steps) {
    n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    if (n > *peak) *peak = n;
    if (n == 40) return {-start.weight, start.steps};
  }
  return start;
}

struct DivergentCalls {
  __host__ __device__ static unsigned run(unsigned t) {
    unsigned peaks[5] = {};
    unsigned total = 0;
    for (unsigned i = 0; i <= t % 7; ++i) {
      const Pair result = collatz(t + i, {2.0, 3}, &peaks[(t + i) % 5]);
      total += result.weight < 0 ? result.steps : 1000;
    }
    return total + peaks[t % 5];
  }
};

TEST_F(Execution, DivergentLoopsCallsAndLocalArrays) {
  expect_per_thread<DivergentCalls>(100, DivergentCalls::run);
}

struct Table {
  char tag;
  double values[100];
  unsigned char order[100];
};

__device__ __noinline__ double through_generic_pointer(const double* value) {
  return *value;
}

__constant__ double constant_values[2] = {0.5, 0.25};
__device__ double device_values[2] = {1000, 2000};

__global__ void read_every_space(short scale, const __grid_constant__ Table table, double* out) {
  __shared__ double shared[100];
  const unsigned t = threadIdx.x;
  const double local = -1.0 * t;
  shared[t] = table.values[table.order[t]] * scale;
  __syncthreads();
  const double* const places[] = {&table.values[t], &shared[99 - t], &local, &device_values[t % 2]};
  out[t] = through_generic_pointer(places[t % 4]) + constant_values[t % 2] + table.tag;
}

TEST_F(Execution, OneWarpReadsFourSpacesThroughGenericPointers) {
  Table table{.tag = 3, .values = {}, .order = {}};
  for (int i = 0; i < 100; ++i) {
    table.values[i] = i * i;
    table.order[i] = i * 7 % 100;
  }
  const DeviceArray<double> out(100);
  read_every_space<<<1, 100>>>(-2, table, out.data());
  const std::vector<double> actual = out.to_host();
  for (int t = 0; t < 100; ++t) {
    const double places[] = {table.values[t], -2 * table.values[table.order[99 - t]], -1.0 * t,
                             2000};
    EXPECT_EQ(actual[t], places[t % 4] + (t % 2 == 0 ? 0.5 : 0.25) + 3) << "thread " << t;
  }
}

#define COPY_16_BYTES(load_hints, store_hints, offset)                                   \
  asm volatile(                                                                          \
      "{ .reg .b32 a, b, c, d;"                                                          \
      "ld.global" load_hints ".v4.b32 {a, b, c, d}, [%0 + " #offset                      \
      "];"                                                                               \
      "st.global" store_hints ".v4.b32 [%1 + " #offset "], {a, b, c, d}; }" ::"l"(from), \
      "l"(to)                                                                            \
      : "memory")

__global__ void copy_with_hints(const int4* in, int4* out) {
  const int4* from = in + std::size_t{threadIdx.x} * 8;
  int4* to = out + std::size_t{threadIdx.x} * 8;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(from));
  COPY_16_BYTES(".cs", ".cs", 0);
  COPY_16_BYTES(".cg", ".cg", 16);
  COPY_16_BYTES(".ca", ".wb", 32);
  COPY_16_BYTES(".lu", ".wt", 48);
  COPY_16_BYTES(".nc.L1::no_allocate.L2::128B", ".L1::evict_first", 64);
  COPY_16_BYTES(".L1::evict_last", "", 80);
  *reinterpret_cast<longlong2*>(to + 6) = __ldg(reinterpret_cast<const longlong2*>(from + 6));
  for (int i = 0; i < 4; ++i) {
    reinterpret_cast<char4*>(to + 7)[i] = __ldg(reinterpret_cast<const char4*>(from + 7) + i);
  }
}

TEST_F(Execution, VectorAccessesWithCacheHints) {
  std::vector<unsigned> values = counting<unsigned>(std::size_t{40} * 32);
  for (unsigned& value : values) value *= 0x9e3779b9;
  const DeviceArray<unsigned> in(values), out(values.size());
  copy_with_hints<<<1, 40>>>(reinterpret_cast<int4*>(in.data()),
                             reinterpret_cast<int4*>(out.data()));
  EXPECT_EQ(out.to_host(), values);
}

__global__ void add_thrice_with_eviction_hints(const double* in, double* out) {
  const double* from = in + threadIdx.x;
  U64 policy = 0;
  double a = 0, b = 0, c = 0;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  asm("ld.global.nc.L1::no_allocate.L2::256B.f64 %0, [%1];" : "=d"(a) : "l"(from));
  asm("ld.global.nc.L1::evict_first.f64 %0, [%1];" : "=d"(b) : "l"(from));
  asm("ld.global.nc.L2::cache_hint.f64 %0, [%1], %2;" : "=d"(c) : "l"(from), "l"(policy));
  asm volatile("st.global.L2::cache_hint.f64 [%0], %1, %2;" ::"l"(out + threadIdx.x),
               "d"(a + b + c), "l"(policy)
               : "memory");
}

TEST_F(Execution, EvictionHintsAndPolicies) {
  const DeviceArray<double> in(counting<double>(40)), out(40);
  add_thrice_with_eviction_hints<<<1, 40>>>(in.data(), out.data());
  const std::vector<double> actual = out.to_host();
  for (int t = 0; t < 40; ++t) EXPECT_EQ(actual[t], 3 * t) << "thread " << t;
}

struct Totals {
  U64 sum, bits, by_swap, exchanged, last;
  long long least;
  int greatest;
  unsigned cleared, wrapped;
  double real_sum;
};

__global__ void accumulate(Totals* totals) {
  const unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&totals->sum, U64{t} << 32);
  atomicOr(&totals->bits, U64{1} << t % 50);
  atomicAnd(&totals->cleared, ~(1U << t % 20));
  atomicMin(&totals->least, 5 - static_cast<long long>(t));
  atomicMax(&totals->greatest, static_cast<int>(t) - 100);
  atomicInc(&totals->wrapped, 6);
  atomicAdd(&totals->real_sum, 0.5);
  atomicAdd(&totals->exchanged, atomicExch(&totals->last, t));
  for (U64 guess = 0, seen = 0; (seen = atomicCAS(&totals->by_swap, guess, guess + 2)) != guess;) {
    guess = seen;
  }
}

TEST_F(Execution, Atomics) {
  Totals start{};
  start.cleared = ~0U;
  const DeviceArray<Totals> totals(std::vector{start});
  accumulate<<<3, 50>>>(totals.data());
  const Totals actual = totals.to_host().front();
  constexpr U64 index_sum = 150 * 149 / 2;
  EXPECT_EQ(actual.sum, index_sum << 32);
  EXPECT_EQ(actual.bits, (U64{1} << 50) - 1);
  EXPECT_EQ(actual.cleared, ~0U << 20);
  EXPECT_EQ(actual.least, -144);
  EXPECT_EQ(actual.greatest, 49);
  EXPECT_EQ(actual.wrapped, 150U % 7);
  EXPECT_EQ(actual.real_sum, 75);
  EXPECT_EQ(actual.exchanged + actual.last, index_sum);
  EXPECT_EQ(actual.by_swap, 300U);
}

struct LaneRegisters {
  __device__ static unsigned run(unsigned /*t*/) {
    unsigned lane = 0, below = 0, above = 0;
    asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_le; mov.u32 %2, %%lanemask_gt;"
        : "=r"(lane), "=r"(below), "=r"(above));
    return lane | __popc(below) << 8 | __popc(above) << 16 | warpSize << 24;
  }
};

TEST_F(Execution, LaneRegisters) {
  expect_per_thread<LaneRegisters>(
      40, [](unsigned t) { return t % 32 | (t % 32 + 1) << 8 | (31 - t % 32) << 16 | 32 << 24; });
}

struct Shuffles {
  __device__ static unsigned run(unsigned t) {
    return __shfl_up_sync(full_warp, t, 3, 8) | __shfl_down_sync(full_warp, t, 5, 16) << 8 |
           __shfl_xor_sync(full_warp, t, 9) << 16 | __shfl_sync(full_warp, t, 6, 4) << 24;
  }
};

TEST_F(Execution, ShufflesStayInTheirSegments) {
  expect_per_thread<Shuffles>(64, [](unsigned t) {
    return (t % 8 < 3 ? t : t - 3) | (t % 16 + 5 < 16 ? t + 5 : t) << 8 | (t ^ 9) << 16 |
           (t / 4 * 4 + 2) << 24;
  });
}

struct VotesByHalves {
  __device__ static unsigned run(unsigned t) {
    const unsigned half = t < 16 ? 0xffff : 0xffff0000;
    return __ballot_sync(half, t % 3 == 0) + __any_sync(half, t == 20) +
           2 * __all_sync(half, t != 20) + 4 * __uni_sync(half, t < 8);
  }
};

struct MatchesAndReductions {
  __device__ static unsigned run(unsigned t) {
    return __match_any_sync(full_warp, t / 4) + __reduce_add_sync(full_warp, t) +
           __reduce_min_sync(full_warp, static_cast<int>(t) - 7) + __reduce_or_sync(full_warp, t);
  }
};

struct BallotAfterDivergenceAndExit {
  __device__ static unsigned run(unsigned t) {
    if (t >= 20) return 0;
    unsigned peak = 0;
    if (t % 2 == 0) collatz(t, {}, &peak);
    return __ballot_sync(0xfffff, peak != 1);
  }
};

TEST_F(Execution, VotesMatchesAndReductions) {
  expect_per_thread<VotesByHalves>(
      32, [](unsigned t) { return t < 16 ? 0x9249U + 2 : 0x49240000U + 5; });
  expect_per_thread<MatchesAndReductions>(
      32, [](unsigned t) { return (0xfU << t / 4 * 4) + 496 - 7 + 31; });
  // Only from 2 does the sequence peak at 1.
  expect_per_thread<BallotAfterDivergenceAndExit>(32,
                                                  [](unsigned t) { return t < 20 ? 0xffffb : 0; });
}

struct BarrierVotes {
  __device__ static unsigned run(unsigned t) {
    const int count = __syncthreads_count(t % 3 == 0);
    const bool any = __syncthreads_or(t == 70) != 0;
    const bool all = __syncthreads_and(t != 70) != 0;
    return count + (any ? 1000 : 0) + (all ? 2000 : 0);
  }
};

TEST_F(Execution, BarriersThatVote) {
  expect_per_thread<BarrierVotes>(100, [](unsigned) { return 1034; });
}

__global__ void reverse_first_fifty(unsigned* data) {
  __shared__ unsigned values[50];
  const unsigned t = threadIdx.x;
  if (t >= 50) return;
  values[t] = data[t];
  __syncthreads();
  data[t] = values[49 - t];
}

TEST_F(Execution, ABarrierDoesNotWaitForThreadsThatExited) {
  std::vector<unsigned> values = counting<unsigned>(50);
  const DeviceArray<unsigned> data(values);
  reverse_first_fifty<<<1, 128>>>(data.data());
  std::ranges::reverse(values);
  EXPECT_EQ(data.to_host(), values);
}

struct WarpBarriersInBothBranches {
  __device__ static unsigned run(unsigned t) {
    __shared__ unsigned evens[32], odds[32];
    if (t % 2 == 0) {
      evens[t / 2] = 3 * t;
      __syncwarp();
      return odds[t / 2];
    }
    odds[t / 2] = t + 100;
    __syncwarp();
    return evens[t / 2] + 1;
  }
};

struct BarriersOfEightLanes {
  __device__ static unsigned run(unsigned t) {
    __shared__ unsigned values[64];
    values[t] = t;
    __syncwarp(0xffU << (t % 32 / 8 * 8));
    return values[t ^ 7];
  }
};

TEST_F(Execution, WarpBarriers) {
  expect_per_thread<WarpBarriersInBothBranches>(
      64, [](unsigned t) { return t % 2 == 0 ? t + 101 : 3 * (t - 1) + 1; });
  expect_per_thread<BarriersOfEightLanes>(64, [](unsigned t) { return t ^ 7; });
}

struct PollingAnotherWarp {
  __device__ static unsigned run(unsigned t) {
    __shared__ volatile unsigned flag;
    if (t == 0) flag = 0;
    __syncthreads();
    if (t == 32) flag = 7;
    while (t < 32 && flag == 0) __nanosleep(20);
    return t < 32 ? flag : 7;
  }
};

TEST_F(Execution, AWarpCanWaitForALaterOne) {
  expect_per_thread<PollingAnotherWarp>(64, [](unsigned) { return 7; });
}

// The block that finishes last adds up what all have published.
__global__ void sum_in_one_pass(const unsigned* in, unsigned* partials, unsigned* finished) {
  extern __shared__ unsigned values[];
  const unsigned t = threadIdx.x;
  values[t] = in[blockIdx.x * blockDim.x + t];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) values[t] += values[t + half];
  }
  if (t != 0) return;
  partials[blockIdx.x] = values[0];
  __threadfence();
  if (atomicAdd(finished, 1) != gridDim.x - 1) return;
  __threadfence();
  for (unsigned block = 1; block < gridDim.x; ++block) partials[0] += partials[block];
}

TEST_F(Execution, DynamicSharedMemoryAndFencesBetweenBlocks) {
  const DeviceArray<unsigned> in(counting<unsigned>(1280)), partials(10);
  const DeviceArray<unsigned> finished(std::vector{0U});
  sum_in_one_pass<<<10, 128, 128 * sizeof(unsigned)>>>(in.data(), partials.data(), finished.data());
  EXPECT_EQ(partials.to_host().front(), 1280U * 1279 / 2);
}

__global__ void greet(double value) {
  printf("%s %3d %.2f %lld%%\n", "thread", static_cast<int>(threadIdx.x), value, 1LL << 40);
}

TEST_F(Execution, Printf) {
  testing::internal::CaptureStdout();
  greet<<<1, 1>>>(2.5);
  check(cudaDeviceSynchronize());
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "thread   0 2.50 1099511627776%\n");
}

}  // namespace slant::simulator::test
