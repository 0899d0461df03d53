#include "cli/kgs/version_1.hpp"

#include <algorithm>
#include <array>

namespace slant::cli {
namespace {

constexpr std::array version_2_keys{
    "accuracy", "time-order", "outer-dt", "dimensions", "epsilon",        "psi-damping", "frames",
    "absorb",   "mask",       "drive",    "vary",       "drive-function", "phi-damping"};

bool is_new_in_version_2(const GivenOption& option) {
  if (option.name == "order") return option.text != "2" && option.text != "4";
  if (option.name == "grid") return option.text.find('x') == std::string::npos;
  return std::ranges::count(version_2_keys, option.name) > 0;
}

/// To look at a run in another way must not change it.
bool asks_for_version_2(const GivenOption& flag) {
  return flag.name != "frames" && flag.name != "vary" && is_new_in_version_2(flag);
}

}  // namespace

bool keeps_version_1(const OptionsFile& file, const GivenOptions& flags) {
  if (std::ranges::any_of(flags, asks_for_version_2)) return false;
  if (!file.version) return std::ranges::none_of(file.options, is_new_in_version_2);
  return file.version == 1 && !find_given(file.options, "accuracy");
}

void take_version_1_defaults(Settings& settings, const GivenOptions& given) {
  kgs::Options& options = settings.options;
  if (options.order == 0) options.order = 2;
  if (options.time_order == 0) options.time_order = 2;
  if (options.tolerance == 0) options.tolerance = 1e-10;
  if (options.grid.empty() && settings.dimensions == 0) options.grid = {256, 256};
  if (!find_given(given, "dt") && !find_given(given, "outer-dt")) options.dt = 0.02;
}

}  // namespace slant::cli
