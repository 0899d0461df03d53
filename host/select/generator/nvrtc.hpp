#pragma once

// NVRTC is opened on first use: it is large, and slant runs without it. Each call throws
// `DeviceError` if it is missing or fails.

#include <string>
#include <vector>

#include "select/generator/disk_cache.hpp"

namespace slant::detail::nvrtc {

/// "13.0".
std::string version();

/// The option that compiles for a compute capability such as 90, or for the nearest before it.
std::string architecture_option(int capability);

KernelCode compile(const std::string& source, const std::vector<std::string>& options);

}  // namespace slant::detail::nvrtc
