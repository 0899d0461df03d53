#pragma once

#include "cli/matrix_input.hpp"
#include "slant/gmres.hpp"

namespace slant::cli {

enum class Preconditioner { none, jacobi, block_jacobi };

inline constexpr Index default_jacobi_block_size = 4;

struct SolveCommand {
  MatrixArguments matrix{};
  std::optional<std::filesystem::path> rhs{};
  std::optional<std::filesystem::path> x0{};
  std::optional<std::filesystem::path> history{};
  std::filesystem::path output{};
  GmresOptions<double> limits{};  ///< Its three numbers serve complex systems too.
  Preconditioner preconditioner = Preconditioner::none;
};

/// Throws `NumericalError`, after the files and the report, if the solve does not converge.
void run(const SolveCommand& command);

}  // namespace slant::cli
