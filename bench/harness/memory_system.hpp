// What the benchmarks need to know of a device's memory: its cache, and how fast it copies.
#pragma once

#include <span>
#include <vector>

#include "harness/timing.hpp"
#include "slant/vector.hpp"

namespace slant::bench {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// The last-level cache that the device's threads can use; 0 if the system does not say.
std::size_t cache_bytes(const Device& device);

/// The same, but 32 MiB if the system does not say.
std::size_t assumed_cache_bytes(const Device& device);

/// Two buffers and every known way to copy one to the other. The fastest way is the yardstick.
class CopyProbe {
public:
  /// `traffic` is roughly the bytes that a copy reads and writes.
  CopyProbe(const Device& device, std::size_t traffic);

  /// Each refers to this object.
  std::vector<Work> methods();

  /// Exactly the bytes that a copy reads and writes.
  double traffic() const noexcept { return 2.0 * static_cast<double>(to_.size()) * sizeof(double); }

  /// Bytes a second by the fastest method, given their times.
  double bandwidth(std::span<const Timing> timings) const;

  /// Whether every method does copy.
  bool verify();

private:
  Vector<double> from_;
  Vector<double> to_;
};

}  // namespace slant::bench
