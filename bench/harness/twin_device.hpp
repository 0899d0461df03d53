#pragma once

#include "harness/gpu.hpp"

namespace slant::bench {

/// The same processor, with its own count of memory.
inline Device twin_of(const Device& device, std::shared_ptr<Allocator> allocator = nullptr) {
  if (!is_gpu(device)) return Device::cpu({device.threads(), std::move(allocator)});
  return Device::cuda({device.location().index, device.stream(), std::move(allocator)});
}

}  // namespace slant::bench
