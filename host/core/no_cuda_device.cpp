// Stands in for cuda_device.cpp in a build without CUDA.

#include "slant/device.hpp"
#include "slant/error.hpp"

namespace slant {

int Device::cuda_count() noexcept {
  return 0;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the CUDA build moves from it
Device Device::cuda(CudaOptions /*options*/) {
  throw DeviceError("no CUDA GPU is available: slant was built without CUDA; use the CPU instead");
}

}  // namespace slant
