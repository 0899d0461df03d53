#pragma once

#include "cli/matrix_input.hpp"

namespace slant::cli {

struct InfoCommand {
  MatrixArguments matrix{};
  std::optional<std::filesystem::path> plot{};
  bool emit_cuda = false;
};

void run(const InfoCommand& command);

}  // namespace slant::cli
