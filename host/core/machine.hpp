#pragma once

#include "slant/device.hpp"

namespace slant::detail {

/// The one model of what work costs, by which formats, solvers and the planner choose. It depends
/// on the kind of device alone and reads no clock, so their choices, and with those the bits,
/// repeat.
struct Machine {
  double bytes_per_second;  ///< To and from memory.
  double cached_byte_cost;  ///< Of a load that hits a cache, in bytes from memory.
  Index cache_bytes;        ///< The last level.
  double launch_seconds;
  double wait_seconds;  ///< For the host to see a result.

  // A sum or a product of matrices: its fixed part, and each event that it merges.
  double merge_start_seconds;
  double event_seconds;

  /// Starting the threads of a planned run, or one of its streams.
  double lane_opening_seconds;

  double pass_seconds(double bytes, double launches = 1) const {
    return bytes / bytes_per_second + launches * launch_seconds;
  }
};

/// Fitted on two cores of an AMD EPYC; the merges, to rows of 3 to 12 entries. Opening its lanes
/// has a margin for cores that are far apart.
inline constexpr Machine cpu_machine{.bytes_per_second = 33e9,
                                     .cached_byte_cost = 0.25,
                                     .cache_bytes = Index{32} << 20,
                                     .launch_seconds = 1e-6,
                                     .wait_seconds = 0,
                                     .merge_start_seconds = 10e-6,
                                     .event_seconds = 7e-9,
                                     .lane_opening_seconds = 400e-6};

/// An H100. Its bandwidth is measured, and the times are assumed: a merge takes several
/// allocations, launches and waits, and then runs near the speed of memory.
inline constexpr Machine gpu_machine{.bytes_per_second = 3e12,
                                     .cached_byte_cost = 0.25,
                                     .cache_bytes = Index{48} << 20,
                                     .launch_seconds = 3e-6,
                                     .wait_seconds = 10e-6,
                                     .merge_start_seconds = 100e-6,
                                     .event_seconds = 30e-12,
                                     .lane_opening_seconds = 100e-6};

inline const Machine& machine_of(DeviceKind kind) {
  return kind == DeviceKind::cpu ? cpu_machine : gpu_machine;
}

/// Between the host's pageable memory and a GPU.
inline double transfer_seconds(double bytes) {
  return 50e-6 + bytes / 10e9;
}

}  // namespace slant::detail
