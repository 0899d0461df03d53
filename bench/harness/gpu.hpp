// The benchmark's own use of the CUDA runtime. Call these under `if constexpr (built_with_cuda)`.
#pragma once

#include <cstddef>
#include <functional>

#include "slant/device.hpp"

namespace slant::bench {

inline constexpr bool built_with_cuda = SLANT_BENCH_CUDA;

inline bool is_gpu(const Device& device) {
  return device.kind() == DeviceKind::cuda;
}

namespace gpu {

/// Whether the CUDA runtime is the simulator, whose times mean nothing.
bool simulated();

std::size_t cache_bytes(const Device& device);

/// The time between two events on the device's stream, with `work` queued between them.
double seconds(const Device& device, const std::function<void()>& work);

/// Both wait for the copy.
void upload(const Device& device, const void* from, void* to, std::size_t bytes);
void download(const Device& device, const void* from, void* to, std::size_t bytes);

/// Two ways to queue a copy of a multiple of 16 bytes within the device.
void copy_by_runtime(const Device& device, const void* from, void* to, std::size_t bytes);
void copy_by_kernel(const Device& device, const void* from, void* to, std::size_t bytes);

}  // namespace gpu
}  // namespace slant::bench
