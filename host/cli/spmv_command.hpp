#pragma once

#include "cli/matrix_input.hpp"

namespace slant::cli {

struct SpmvCommand {
  MatrixArguments matrix{.options = {.expected_products = 1}};
  std::optional<std::filesystem::path> x{};
  std::filesystem::path output{};
  Op op = Op::none;
};

void run(const SpmvCommand& command);

}  // namespace slant::cli
