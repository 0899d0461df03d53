#pragma once

#include <functional>
#include <vector>

#include "slant/device.hpp"

namespace slant::bench {

/// Runs on the CPU, or queues on the device's stream.
using Work = std::function<void()>;

struct Timing {
  double median = 0;
  double mean = 0;
  double spread = 0;  ///< The range between the quartiles, over the median.
};

/// Needs at least one sample.
Timing summarise(std::vector<double> seconds);

/// False in the simulator. The timers still run there, so that their code is executed.
bool times_are_real(const Device& device);

/// By CUDA events on a GPU, else by the steady clock.
double seconds_of(const Device& device, const Work& work);

/// By the steady clock, from an idle device to an idle device: for work that the host shares.
double wall_seconds_of(const Device& device, const Work& work);

/// How long to measure.
struct Effort {
  int rounds = 1;
  double sample_seconds = 0;  ///< A sample repeats its work until it is about this long.
  bool single_calls = false;  ///< For slow work that has run before: no repeats, no untimed calls.
};

/// The time of one call of each contender. They take turns, so that all meet the same noise.
std::vector<Timing> time_in_turn(const Device& device, const std::vector<Work>& contenders,
                                 Effort effort);

}  // namespace slant::bench
