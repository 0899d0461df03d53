#include "harness/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "harness/gpu.hpp"

namespace slant::bench {
namespace {

double quantile(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

double sample(const Device& device, const Work& work, int calls, const Effort& effort) {
  // An untimed call refills the cache after the last contender, and hides a GPU's launch latency.
  if (!effort.single_calls) work();
  const auto repeated = [&] {
    for (int call = 0; call < calls; ++call) work();
  };
  return seconds_of(device, repeated) / calls;
}

int calls_per_sample(const Device& device, const Work& work, const Effort& effort) {
  if (effort.single_calls) return 1;
  constexpr double shortest_call = 1e-6;
  const double once = std::max(sample(device, work, 1, effort), shortest_call);
  return std::max(1, static_cast<int>(effort.sample_seconds / once));
}

}  // namespace

Timing summarise(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const double median = quantile(seconds, 0.5);
  const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  return {.median = median,
          .mean = total / static_cast<double>(seconds.size()),
          .spread = (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / median};
}

bool times_are_real(const Device& device) {
  if constexpr (built_with_cuda) {
    if (is_gpu(device)) return !gpu::simulated();
  }
  return true;
}

double seconds_of(const Device& device, const Work& work) {
  if constexpr (built_with_cuda) {
    if (is_gpu(device)) return gpu::seconds(device, work);
  }
  return wall_seconds_of(device, work);
}

double wall_seconds_of(const Device& device, const Work& work) {
  device.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  device.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<Timing> time_in_turn(const Device& device, const std::vector<Work>& contenders,
                                 Effort effort) {
  std::vector<int> calls(contenders.size());
  std::ranges::transform(contenders, calls.begin(),
                         [&](const Work& work) { return calls_per_sample(device, work, effort); });

  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round < effort.rounds; ++round) {
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      samples[turn].push_back(sample(device, contenders[turn], calls[turn], effort));
    }
  }

  std::vector<Timing> timings(contenders.size());
  std::ranges::transform(samples, timings.begin(), summarise);
  return timings;
}

}  // namespace slant::bench
