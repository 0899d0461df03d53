#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "slant/device.hpp"

namespace slant::detail {

struct LoadedKernel {
  const void* entry;        ///< A `cudaKernel_t`, valid until the process ends.
  std::string_view origin;  ///< "compiled", "read from the disk cache" or "already loaded".
};

enum class OnMiss { give_up, compile };

/// A source's kernel, ready to launch on the device: from memory, the disk or the compiler.
/// Throws `DeviceError` with the cause if compiling or loading fails. Any thread may call it.
std::optional<LoadedKernel> load_kernel(const Device& device, const std::string& source,
                                        OnMiss on_miss);

}  // namespace slant::detail
