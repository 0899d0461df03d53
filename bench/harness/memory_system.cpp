#include "harness/memory_system.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <numbers>
#include <string>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "harness/gpu.hpp"

namespace slant::bench {
namespace {

constexpr double copied_value = std::numbers::pi;
constexpr Index page_elements = 512;

using CopyFunction = void (*)(const double* from, double* to, Index count);

void copy_by_memcpy(const double* from, double* to, Index count) {
  std::memcpy(to, from, static_cast<std::size_t>(count) * sizeof(double));
}

#if defined(__x86_64__)
/// A non-temporal store does not first read the line that it overwrites.
[[gnu::target("avx")]] void copy_by_streaming(const double* from, double* to, Index count) {
  for (Index i = 0; i < count; i += 4) _mm256_stream_pd(to + i, _mm256_load_pd(from + i));
  _mm_sfence();
}
#endif

std::vector<CopyFunction> cpu_copy_functions() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx")) return {copy_by_memcpy, copy_by_streaming};
#endif
  return {copy_by_memcpy};
}

void copy_in_threads(CopyFunction function, const Vector<double>& from, Vector<double>& to) {
  const int threads = to.device().threads();
  const Index pages = to.size() / page_elements;
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int thread = 0; thread < threads; ++thread) {
    const Index first = pages * thread / threads * page_elements;
    const Index last = pages * (thread + 1) / threads * page_elements;
    function(from.data() + first, to.data() + first, last - first);
  }
}

std::size_t cpu_cache_bytes() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return 0;

  // A chiplet processor has several last-level caches, each known by the CPUs that share it.
  std::map<std::string, std::size_t> kibibytes_by_sharers;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    for (int index = 4; index >= 0; --index) {
      const auto folder = fmt::format("/sys/devices/system/cpu/cpu{}/cache/index{}/", cpu, index);
      std::string sharers;
      std::size_t kibibytes = 0;
      if (std::ifstream(folder + "shared_cpu_list") >> sharers &&
          std::ifstream(folder + "size") >> kibibytes) {
        kibibytes_by_sharers[sharers] = kibibytes;
        break;
      }
    }
  }
  std::size_t bytes = 0;
  for (const auto& [sharers, kibibytes] : kibibytes_by_sharers) bytes += kibibytes << 10U;
  return bytes;
}

Index buffer_elements(std::size_t traffic) {
  const auto pages = static_cast<Index>(traffic / (2 * sizeof(double))) / page_elements;
  return std::max<Index>(pages, 1) * page_elements;
}

}  // namespace

std::size_t cache_bytes(const Device& device) {
  if constexpr (built_with_cuda) {
    if (is_gpu(device)) return gpu::cache_bytes(device);
  }
  return cpu_cache_bytes();
}

std::size_t assumed_cache_bytes(const Device& device) {
  const std::size_t bytes = cache_bytes(device);
  return bytes > 0 ? bytes : 32 * mebibyte;
}

CopyProbe::CopyProbe(const Device& device, std::size_t traffic)
    : from_(device, buffer_elements(traffic), copied_value), to_(device, from_.size()) {}

std::vector<Work> CopyProbe::methods() {
  std::vector<Work> methods;
  if (!is_gpu(to_.device())) {
    for (const CopyFunction function : cpu_copy_functions()) {
      methods.emplace_back([this, function] { copy_in_threads(function, from_, to_); });
    }
  } else if constexpr (built_with_cuda) {
    const std::size_t bytes = static_cast<std::size_t>(to_.size()) * sizeof(double);
    for (const auto function : {gpu::copy_by_runtime, gpu::copy_by_kernel}) {
      methods.emplace_back(
          [this, function, bytes] { function(to_.device(), from_.data(), to_.data(), bytes); });
    }
  }
  return methods;
}

double CopyProbe::bandwidth(std::span<const Timing> timings) const {
  return traffic() / std::ranges::min(timings, {}, &Timing::median).median;
}

bool CopyProbe::verify() {
  return std::ranges::all_of(methods(), [this](const Work& method) {
    fill<double>(to_.device(), to_, 0);
    method();
    return std::ranges::all_of(to_.to_host(), [](double value) { return value == copied_value; });
  });
}

}  // namespace slant::bench
