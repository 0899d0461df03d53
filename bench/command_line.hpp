#pragma once

#include <optional>
#include <string>

#include "harness/settings.hpp"

namespace slant::bench {

struct Command {
  std::string suite{};
  std::vector<std::string> files{};
  std::string against{};  ///< Another build of libslant; empty for none.
  std::string device = "auto";
  Settings settings{};
  bool json = false;
  std::string save_path{};  ///< Empty for none.
};

/// Nothing after printing the help. Throws `InvalidArgument` for bad usage.
std::optional<Command> parse_command_line(int argc, const char* const* argv);

}  // namespace slant::bench
