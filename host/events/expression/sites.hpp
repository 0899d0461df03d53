// The devices that an expression may use, and what a step is expected to cost on each.
#pragma once

#include "events/expression/step_table.hpp"

namespace slant::expression {

struct Site {
  Device device;
  std::size_t lanes = 1;  ///< Threads or streams that can each run a step.

  bool is_gpu() const noexcept { return device.kind() == DeviceKind::cuda; }

  /// In one lane, or on the whole device.
  double seconds_for(double work, bool in_lane) const;

  /// Up to this much work, a step is no faster on the whole device.
  double indivisible_work() const;

  /// To start its lanes, and hand out that many steps.
  double opening_seconds(std::size_t steps) const;
};

struct Sites {
  std::vector<Site> all;  ///< The CPU, and then any GPUs.
  std::size_t home = 0;   ///< The operands' site.
  std::size_t result = 0;
};

/// Throws `InvalidArgument` for bad options.
Sites find_sites(const Device& home, const ExecutionOptions& options);

}  // namespace slant::expression
