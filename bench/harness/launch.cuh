// Launches a function object once for each index.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include "slant/device.hpp"
#include "slant/error.hpp"

namespace slant::bench::gpu {

inline void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess) {
    throw DeviceError(std::string(what) + " failed: " + cudaGetErrorString(status));
  }
}

template <class Body>
__global__ void each_index(Index count, Body body) {
  const Index index = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) body(index);
}

template <class Body>
void launch(const Device& device, Index count, const Body& body) {
  constexpr int threads = 256;
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>((count + threads - 1) / threads);
  each_index<<<blocks, threads, 0, device.stream()>>>(count, body);
  check(cudaGetLastError(), "a kernel launch");
}

}  // namespace slant::bench::gpu
