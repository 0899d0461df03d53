#pragma once

#include <filesystem>
#include <optional>

#include "cli/device_choice.hpp"
#include "slant/kgs.hpp"

namespace slant::cli {

struct KgsCommand {
  kgs::Options options{};
  Index steps = 200;
  std::optional<std::filesystem::path> out{};
  DeviceChoice device = DeviceChoice::automatic;
  bool json = false;
};

void run(const KgsCommand& command);

}  // namespace slant::cli
