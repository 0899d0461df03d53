#include "events/expression/sites.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "plan/dispatcher.hpp"

namespace slant::expression {
namespace {

// How a CPU's threads share a step, fitted to products and sums of 3 to 12 entries a row.
constexpr double cpu_indivisible_work = 40'000;
constexpr double cpu_thread_efficiency = 0.8;
constexpr double dispatch_seconds = 3e-6;

constexpr int default_streams = 4;
constexpr int most_streams = 32;

Site site_on(const Device& device, int streams) {
  if (device.kind() == DeviceKind::cpu) return {device, static_cast<std::size_t>(device.threads())};
  // An allocator that was written for one stream may hand out a block that is still in use on it.
  if (streams == 0) streams = device.state().has_own_allocator() ? 1 : default_streams;
  return {device, static_cast<std::size_t>(streams)};
}

}  // namespace

double Site::seconds_for(double work, bool in_lane) const {
  const detail::Machine& machine = device.state().machine;
  const double shared = is_gpu() || in_lane ? 0 : std::max(work - cpu_indivisible_work, 0.0);
  const double speed = 1 + cpu_thread_efficiency * static_cast<double>(lanes - 1);
  return machine.merge_start_seconds + machine.event_seconds * (work - shared + shared / speed);
}

double Site::indivisible_work() const {
  const detail::Machine& machine = device.state().machine;
  return is_gpu() ? machine.merge_start_seconds / machine.event_seconds : cpu_indivisible_work;
}

double Site::opening_seconds(std::size_t steps) const {
  return dispatch_seconds * static_cast<double>(steps) +
         device.state().machine.lane_opening_seconds * static_cast<double>(is_gpu() ? lanes : 1);
}

Sites find_sites(const Device& home, const ExecutionOptions& options) {
  detail::require(options.streams >= 0 && options.streams <= most_streams,
                  "streams is {}; give 1 to {}, or 0 for the default", options.streams,
                  most_streams);
  Sites sites{{site_on(home, options.streams)}};
  const auto find = [&](Location location) {
    return std::ranges::find(sites.all, location,
                             [](const Site& site) { return site.device.location(); });
  };
  for (const Device& helper : options.helpers) {
    detail::require(find(helper.location()) == sites.all.end(),
                    "{} is among the helpers twice, or holds the operands; list only other devices",
                    to_string(helper.location()));
    sites.all.push_back(site_on(helper, options.streams));
  }
  if (find({}) == sites.all.end()) sites.all.push_back(site_on(Device::cpu(), 0));
  std::rotate(sites.all.begin(), find({}), find({}) + 1);
  sites.home = find(home.location()) - sites.all.begin();
  sites.result = options.result_on_cpu ? plan::cpu_device : sites.home;
  return sites;
}

}  // namespace slant::expression
