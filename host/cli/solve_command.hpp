#pragma once

#include "cli/matrix_input.hpp"
#include "slant/tgmres.hpp"

namespace slant::cli {

inline constexpr Index default_jacobi_block_size = 4;

struct SolveCommand {
  MatrixArguments matrix{};
  std::optional<std::filesystem::path> rhs{};
  std::optional<std::filesystem::path> x0{};
  std::optional<std::filesystem::path> near_null{};
  std::optional<std::filesystem::path> history{};
  std::optional<std::filesystem::path> plot{};
  std::filesystem::path output{};
  double tolerance = default_tolerance<double>;
  int max_iterations = TGmresOptions<double>{}.max_iterations;
  std::optional<int> restart{};  ///< Implies GMRES.
  Method method = Method::automatic;
  PreconditionerKind preconditioner = PreconditionerKind::automatic;
  PreconditionerKind strongest = TGmresOptions<double>{}.strongest;
};

/// Throws `NumericalError`, after the files and the report, if the solve does not converge.
void run(const SolveCommand& command);

}  // namespace slant::cli
